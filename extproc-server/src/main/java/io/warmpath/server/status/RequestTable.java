package io.warmpath.server.status;

import io.warmpath.server.observe.DecisionRecord;
import io.warmpath.server.observe.Ending;
import io.warmpath.server.observe.RequestRecord;
import java.util.List;
import java.util.stream.Stream;

/** The page's requests: the latest, or those that a search finds. */
final class RequestTable {
    private static final int LATEST_SHOWN = 15;
    private static final int FOUND_SHOWN = 50;

    private RequestTable() {}

    static Html of(List<RequestRecord> newestFirst, String search) {
        if (search.isEmpty()) {
            return newestFirst.isEmpty()
                    ? Html.element("p", "None yet.")
                    : table(newestFirst.stream().limit(LATEST_SHOWN));
        }
        List<RequestRecord> named = newestFirst.stream()
                .filter(request -> request.decision().ids().matches(search) || search.equals("#" + request.number()))
                .toList();
        List<RequestRecord> found = named.isEmpty()
                ? newestFirst.stream()
                        .filter(request -> hasWord(request, search))
                        .toList()
                : named;
        Html count = Html.element(
                "p",
                "%s of this replica's last %s %s.%s"
                        .formatted(
                                found.isEmpty() ? "None" : Words.number(found.size()),
                                Words.count(newestFirst.size(), "request"),
                                found.size() > 1 ? "match" : "matches",
                                found.size() > FOUND_SHOWN ? " These are the newest." : ""));
        Stream<RequestRecord> shown = found.stream().limit(FOUND_SHOWN);
        return Html.all(Stream.of(
                count, named.isEmpty() && !found.isEmpty() ? table(shown) : Html.all(shown.map(RequestTable::story))));
    }

    private static boolean hasWord(RequestRecord request, String search) {
        DecisionRecord decision = request.decision();
        return Stream.of(
                                decision.model(),
                                decision.unknownModel(),
                                decision.policyClass(),
                                decision.reason().label(),
                                RequestStory.outcome(request),
                                answerer(request))
                        .anyMatch(search::equalsIgnoreCase)
                || decision.scores().stream()
                        .anyMatch(score ->
                                score.chosen() && score.worker().address().equals(search));
    }

    private static String answerer(RequestRecord request) {
        Ending ending = request.ending();
        if (ending == null) {
            return "";
        }
        return ending.outcome() == Ending.Outcome.REFUSED ? "Warmpath" : ending.answeredBy();
    }

    private static Html story(RequestRecord request) {
        DecisionRecord decision = request.decision();
        return Html.element(
                "article",
                Html.element(
                        "h3",
                        RequestStory.name(request),
                        " at ",
                        Words.time(decision.time()),
                        decision.model().isEmpty() ? "" : ", for " + decision.model(),
                        ": ",
                        outcome(request)),
                Html.all(RequestStory.of(request).stream().map(sentence -> Html.element("p", sentence))));
    }

    private static Html table(Stream<RequestRecord> requests) {
        return Html.table(
                "Requests",
                List.of(
                        "Request",
                        "Time",
                        "Outcome",
                        "Model",
                        "Answered by",
                        "Reason",
                        "#Prompt",
                        "#Cached",
                        "#Waited",
                        "#Took"),
                requests.map(RequestTable::row).toList());
    }

    private static List<Object> row(RequestRecord request) {
        DecisionRecord decision = request.decision();
        Ending ending = request.ending();
        return List.of(
                Html.search(RequestStory.name(request), RequestStory.name(request)),
                Words.time(decision.time()),
                outcome(request),
                decision.model() + decision.unknownModel(),
                answerer(request),
                decision.reason().label(),
                Words.number(decision.promptTokens()),
                Words.number(decision.cachedTokens()),
                Words.duration(decision.queueMillis() / 1e3),
                ending == null ? "" : Words.nanos(ending.totalNanos()));
    }

    private static Html outcome(RequestRecord request) {
        Ending ending = request.ending();
        String text =
                RequestStory.outcome(request) + (ending == null || ending.status() == 0 ? "" : " " + ending.status());
        return RequestStory.wentWrong(request) ? Html.element("span class='bad'", text) : Html.text(text);
    }
}
