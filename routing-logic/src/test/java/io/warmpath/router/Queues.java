package io.warmpath.router;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.api.QueueHints;
import io.warmpath.api.RouteRequest;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.ClassProfile;
import io.warmpath.settings.PolicyClass;
import io.warmpath.settings.PolicyName;
import io.warmpath.settings.RoutingSettings;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/** Policy classes on a {@link Bench}, with prompts that are known by their tokens. */
final class Queues {
    /** A worker is busy while it has any request. */
    static final PolicyClass.Thresholds ONE_AT_A_TIME =
            new PolicyClass.Thresholds(PolicyClass.Thresholds.UNSET, PolicyClass.Thresholds.UNSET, 0);

    static final Duration LONGEST_WAIT = Duration.ofSeconds(60);

    final Bench bench;
    private final Map<String, CompletableFuture<Decision>> undecided = new LinkedHashMap<>();
    private int lastToken;

    Queues(int workers, AdmissionSettings settings) {
        this(workers, settings, PolicyName.WARMPATH);
    }

    Queues(int workers, AdmissionSettings settings, PolicyName policy) {
        bench = new Bench(RoutingSettings.of(policy, settings));
        bench.add(workers, Bench.profile(Mode.TOKENS));
    }

    Queues(int workers, PolicyClass... classes) {
        this(workers, settings(flat(classes)));
    }

    static AdmissionSettings settings(ClassProfile profile) {
        return new AdmissionSettings(profile, Map.of(), 8192, LONGEST_WAIT, 1L << 30);
    }

    static PolicyClass rules(String name, PolicyClass.Order order) {
        return new PolicyClass(name, 1000, order, ONE_AT_A_TIME, PolicyClass.Limits.NONE, null);
    }

    static PolicyClass rules(String name, PolicyClass.Thresholds busy, PolicyClass.Limits limits) {
        return new PolicyClass(name, 1000, PolicyClass.Order.FCFS, busy, limits, null);
    }

    /** The first is the default. */
    static ClassProfile flat(PolicyClass... classes) {
        Map<String, NavigableMap<Long, PolicyClass>> choices = new HashMap<>();
        for (PolicyClass rules : classes) {
            choices.put(rules.name(), new TreeMap<>(Map.of(0L, rules)));
        }
        return new ClassProfile(List.of(classes), choices, classes[0].name(), true);
    }

    static QueueHints inClass(String name) {
        return new QueueHints(name, null, null, null, null);
    }

    /** Shares no block with any other. */
    int[] prompt(int tokens) {
        int[] ids = new int[tokens];
        Arrays.fill(ids, ++lastToken);
        return ids;
    }

    CompletableFuture<Decision> submit(int[] prompt, QueueHints hints) {
        return bench.router.submit(RouteRequest.ofTokens(prompt).queuedBy(hints, longest -> {}));
    }

    CompletableFuture<Decision> submit(int tokens) {
        return submit(prompt(tokens), QueueHints.NONE);
    }

    /** Takes a worker, until the result is closed. */
    Placement occupy() {
        return submit(100).getNow(null).placement();
    }

    /** Queues a request for {@link #order}, a millisecond after the last. */
    void queue(String name, int tokens, QueueHints hints) {
        bench.pass(Duration.ofMillis(1));
        undecided.put(name, submit(prompt(tokens), hints));
        assertThat(undecided.get(name)).as("%s waits", name).isNotDone();
    }

    /** Ends each request as soon as it is placed, and names those that were queued in the order that they went. */
    String order(Placement running) {
        StringJoiner names = new StringJoiner(" ");
        Placement last = running;
        while (!undecided.isEmpty()) {
            end(last);
            List<String> gone = undecided.keySet().stream()
                    .filter(name -> undecided.get(name).isDone())
                    .toList();
            assertThat(gone).hasSize(1);
            names.add(gone.get(0));
            last = undecided.remove(gone.get(0)).join().placement();
        }
        end(last);
        return names.toString();
    }

    /** Lets no time pass, so that only the end itself can have woken the queue. */
    void end(Placement placement) {
        placement.close();
        bench.pass(Duration.ZERO);
    }

    /** Polls each second, so that the workers stay known. */
    void passSeconds(long seconds) {
        for (long i = 0; i < seconds; i++) {
            bench.pass(Duration.ofSeconds(1));
        }
    }
}
