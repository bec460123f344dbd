package io.warmpath.server.status;

import io.warmpath.api.Rejection;
import io.warmpath.fleet.Role;
import io.warmpath.picker.WorkerScore;
import io.warmpath.server.observe.DecisionRecord;
import io.warmpath.server.observe.Ending;
import io.warmpath.server.observe.RequestRecord;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** What happened to one request, in the words that the page and {@code explain} share. */
final class RequestStory {
    private RequestStory() {}

    static String name(RequestRecord request) {
        String id = request.decision().ids().requestId();
        return id.isEmpty() ? "#" + request.number() : id;
    }

    static String outcome(RequestRecord request) {
        Ending ending = request.ending();
        if (request.wasBrokenOff()) {
            return "broken_off";
        }
        return ending == null ? "running" : ending.outcome().label();
    }

    static boolean wentWrong(RequestRecord request) {
        Ending ending = request.ending();
        return request.wasBrokenOff() || (ending != null && ending.outcome() != Ending.Outcome.ANSWERED);
    }

    static List<String> of(RequestRecord request) {
        List<String> story = new ArrayList<>(of(request.decision()));
        Ending ending = request.ending();
        if (ending == null) {
            story.add("It is still running.");
            return story;
        }
        story.add(end(ending, request.decision()));
        if (request.wasBrokenOff()) {
            story.add("The gateway reports that the worker broke the response off.");
        }
        if (ending.firstTokenNanos() != Ending.UNSEEN) {
            story.add("Its first token came after " + Words.nanos(ending.firstTokenNanos())
                    + (ending.tokenNanos() == Ending.UNSEEN
                            ? "."
                            : ", and then one every " + Words.nanos(ending.tokenNanos()) + "."));
        }
        if (ending.cachedTokens() != Ending.UNSEEN) {
            story.add("The engine counted %s of %s as cached."
                    .formatted(
                            Words.number(ending.cachedTokens()), Words.count(ending.promptTokens(), "prompt token")));
        }
        return story;
    }

    static List<String> of(DecisionRecord decision) {
        List<String> story = new ArrayList<>();
        if (!decision.unknownModel().isEmpty()) {
            story.add("It asked for the model '" + decision.unknownModel() + "'.");
        }
        String worker = decision.worker(Role.DECODE);
        String prefiller = decision.worker(Role.PREFILL);
        if (!worker.isEmpty()) {
            story.add("Warmpath %s %s%s, and expected %s of %s to be cached."
                    .formatted(
                            decision.steered() ? "chose" : "would have chosen",
                            worker,
                            prefiller.isEmpty() ? "" : " after a prefill on " + prefiller,
                            Words.number(decision.cachedTokens()),
                            Words.count(decision.promptTokens(), "prompt token")));
        }
        story.add(Glossary.of(decision.reason()));
        decision.scores().stream()
                .filter(other -> !other.chosen() && other.cachedTokens() > decision.cachedTokens())
                .max(Comparator.comparingInt(WorkerScore::cachedTokens))
                .ifPresent(rival -> story.add("%s held %s, but had %s and %s of prefill to do."
                        .formatted(
                                rival.worker(),
                                Words.count(rival.cachedTokens(), "token"),
                                Words.count(rival.requests(), "request"),
                                Words.duration(rival.queueSeconds()))));
        if (decision.queueMillis() > 0) {
            story.add("It waited " + Words.duration(decision.queueMillis() / 1e3)
                    + (decision.policyClass().isEmpty() ? "." : " in the class " + decision.policyClass() + "."));
        }
        Rejection rejection = decision.rejection();
        if (rejection != null) {
            story.add("The limit %s of the class %s is %s, and it met %s."
                    .formatted(
                            rejection.kind().label(),
                            rejection.policyClass(),
                            Words.number((double) rejection.limit()),
                            Words.number((double) rejection.current())));
        }
        return story;
    }

    private static String end(Ending ending, DecisionRecord decision) {
        String after = Words.nanos(ending.totalNanos());
        if (ending.outcome() == Ending.Outcome.REFUSED) {
            return "Warmpath refused it with status " + ending.status() + ".";
        } else if (ending.outcome() == Ending.Outcome.NO_RESPONSE) {
            return "Warmpath saw no response: after " + after
                    + ", the client had left or the gateway had gone on without Warmpath.";
        }
        String who =
                ending.answeredBy().isEmpty() ? "The gateway, or a worker that it did not name," : ending.answeredBy();
        boolean wasOther = !ending.answeredBy().isEmpty()
                && decision.scores().stream()
                        .anyMatch(score -> score.chosen()
                                && score.role() == Role.DECODE
                                && !score.worker().address().equals(ending.answeredBy()));
        return "%s answered%s with status %d, and the response ended after %s%s."
                .formatted(
                        who,
                        wasOther ? " instead," : "",
                        ending.status(),
                        after,
                        ending.outcome() == Ending.Outcome.FAILED_IN_STREAM ? " with an error event" : "");
    }
}
