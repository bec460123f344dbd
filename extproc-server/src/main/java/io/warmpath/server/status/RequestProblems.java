package io.warmpath.server.status;

import static java.util.stream.Collectors.groupingBy;

import io.warmpath.api.Reason;
import io.warmpath.server.observe.Ending;
import io.warmpath.server.observe.RequestRecord;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The problems that the requests of the last minute show, by their decisions or their ends. */
final class RequestProblems {
    private static final Duration WINDOW = Duration.ofMinutes(1);

    /** Below this share, odd requests are the clients' own business. */
    private static final double NOTABLE_SHARE = 0.05;

    private static final Set<Reason> BLIND = EnumSet.of(
            Reason.DEADLINE,
            Reason.MALFORMED_JSON,
            Reason.TOO_DEEP,
            Reason.INVALID_REQUEST,
            Reason.INVALID_TEXT,
            Reason.NO_TEMPLATE,
            Reason.TEMPLATE_ERROR,
            Reason.WORKER_TOKENIZER_ERROR,
            Reason.COMPRESSED,
            Reason.OVER_BUDGET,
            Reason.OVERLOADED,
            Reason.INTERNAL_ERROR,
            Reason.UNKNOWN_POOL,
            Reason.UNSUPPORTED_BODY_MODE,
            Reason.UNDECIDED,
            Reason.UNAUTHENTICATED);

    private RequestProblems() {}

    static List<Problem> of(List<RequestRecord> newestFirst, Instant now) {
        Instant since = now.minus(WINDOW);
        List<RequestRecord> recent = newestFirst.stream()
                .filter(request -> request.lastNews().isAfter(since))
                .toList();
        List<Problem> problems = new ArrayList<>();
        Map<Reason, List<RequestRecord>> byReason = recent.stream()
                .filter(request -> ended(request, Ending.Outcome.REFUSED)
                        || BLIND.contains(request.decision().reason()))
                .collect(groupingBy(request -> request.decision().reason(), TreeMap::new, Collectors.toList()));
        byReason.forEach((reason, requests) -> {
            if (requests.size() >= NOTABLE_SHARE * recent.size() || reason == Reason.NO_HEALTHY_WORKER) {
                boolean refused = ended(requests.get(0), Ending.Outcome.REFUSED);
                problems.add(new Problem(
                        refused,
                        "%s %s (%s). %s%s"
                                .formatted(
                                        share(requests.size(), recent),
                                        refused ? "refused" : "not fully read",
                                        reason.label(),
                                        Glossary.of(reason),
                                        modelsIn(requests)),
                        fixFor(reason)));
            }
        });
        long failed = recent.stream()
                .filter(request -> request.wasBrokenOff()
                        || ended(request, Ending.Outcome.SERVER_ERROR)
                        || ended(request, Ending.Outcome.FAILED_IN_STREAM))
                .count();
        if (failed > 0 && (double) failed >= NOTABLE_SHARE * recent.size()) {
            problems.add(new Problem(
                    true,
                    share(failed, recent) + " answered with a server's error, or broken off.",
                    "Search for server_error, failed_in_stream or broken_off to see who answered them."));
        }
        return problems;
    }

    private static boolean ended(RequestRecord request, Ending.Outcome outcome) {
        Ending ending = request.ending();
        return ending != null && ending.outcome() == outcome;
    }

    private static String share(long count, List<RequestRecord> recent) {
        return Words.number((double) count) + " of the last " + Words.count(recent.size(), "request")
                + (count == 1 ? " was" : " were");
    }

    private static String modelsIn(List<RequestRecord> requests) {
        List<String> names = requests.stream()
                .map(request -> request.decision().model() + request.decision().unknownModel())
                .filter(name -> !name.isEmpty())
                .distinct()
                .toList();
        return names.isEmpty() ? "" : " Asked for: " + Words.names(names) + ".";
    }

    private static String fixFor(Reason reason) {
        return switch (reason) {
            case UNKNOWN_MODEL ->
                "Compare the name with the workers' models below. Correct the client, or add an alias under 'models'.";
            case NO_HEALTHY_WORKER, PREFILL_FAILED -> "Bring the model's workers back, or add some.";
            case REJECTED -> "Add workers, or raise the class's limits or its goal.";
            case TOO_LARGE -> "Raise limits.max_body_mib if such requests are wanted.";
            case UNKNOWN_CLASS -> "Correct the client's header, or add the class to the policy file.";
            case UNKNOWN_POOL -> "Add the pool, or generate the gateway's routes again.";
            case NO_TEMPLATE, TEMPLATE_ERROR, WORKER_TOKENIZER_ERROR ->
                "Run 'warmpath check', and give the model the engine's tokenizer and template.";
            case DEADLINE, OVERLOADED, OVER_BUDGET, ROUTER_BUSY, UNDECIDED ->
                "Give Warmpath more CPU and memory, or add a replica.";
            case UNSUPPORTED_BODY_MODE -> "Set the filter's request_body_mode to BUFFERED, as 'warmpath attach' does.";
            case INTERNAL_ERROR -> "Report the stack trace in Warmpath's log.";
            default -> "Search for " + reason.label() + " to find the requests, and correct their client.";
        };
    }
}
