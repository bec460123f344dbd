package io.warmpath.e2e.faults;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.util.concurrent.Uninterruptibles;
import io.warmpath.e2e.harness.Call;
import io.warmpath.e2e.harness.ScriptedWorkers;
import java.io.IOException;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;

/** A worker that takes 60 ms to its first token and 400 ms in all, unless a fault says otherwise. */
final class FaultyWorker implements AutoCloseable {
    static final String DONE = "data: [DONE]\n\n";
    private static final String TOKEN = "data: {\"choices\":[{\"delta\":{\"content\":\"ok\"}}]}\n\n";
    private static final String ERROR = "data: {\"error\":{\"message\":\"failed\",\"code\":500}}\n\n";
    private static final ObjectMapper JSON = new ObjectMapper();

    final ScriptedWorkers server;
    final AtomicInteger misplaced = new AtomicInteger();
    private final boolean prefills;
    private final Random random;
    private volatile Fault fault = Fault.NONE;
    private volatile double share;

    FaultyWorker(String model, boolean prefills, long seed) throws IOException {
        this.prefills = prefills;
        server = new ScriptedWorkers(model, 1);
        random = new Random(seed);
        server.answerWith(this::answer);
    }

    String entry() {
        return prefills ? server.prefillEntries() : server.declaredEntries();
    }

    synchronized void suffer(Fault next, double failingShare) throws IOException {
        String name = server.names().get(0);
        if (fault == Fault.CRASH || fault == Fault.RESTART) {
            server.start(name);
        }
        share = failingShare;
        fault = next;
        if (next == Fault.CRASH || next == Fault.RESTART) {
            server.stop(name);
        }
        server.setCondition(
                switch (next) {
                    case FREEZE -> ScriptedWorkers.Condition.SILENT;
                    case SLEEP -> ScriptedWorkers.Condition.ASLEEP;
                    case SLOW_HEALTH -> ScriptedWorkers.Condition.SLOW_HEALTH;
                    case LYING_HEALTH -> ScriptedWorkers.Condition.UNWELL;
                    default -> ScriptedWorkers.Condition.WELL;
                });
    }

    private void answer(Call call) throws IOException {
        JsonNode request = JSON.readTree(call.body());
        call.discardBody();
        Fault now = fault;
        boolean fails = random.nextDouble() < share;
        boolean streams = request.path("stream").asBoolean();
        if (!request.path("model").asText().equals(server.model())) {
            misplaced.incrementAndGet();
            call.reply(404, "{}");
        } else if (fails && (now == Fault.SERVER_ERRORS || (now == Fault.ERRORS_IN_STREAM && !streams))) {
            call.reply(500, "{}");
        } else if (fails && now == Fault.ERRORS_IN_STREAM && random.nextBoolean()) {
            call.breakOff(TOKEN);
        } else if (fails && now == Fault.ERRORS_IN_STREAM) {
            call.startStream().send(TOKEN + ERROR + DONE).end();
        } else if (now != Fault.FREEZE) {
            generate(call, streams, now == Fault.SLOW || now == Fault.SLEEP ? 8000 : 60);
        }
    }

    private void generate(Call call, boolean streams, long firstTokenMillis) throws IOException {
        if (prefills) {
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(firstTokenMillis));
            call.reply(200, "{\"kv_transfer_params\":{\"do_remote_prefill\":true}}");
        } else if (streams) {
            call.startStream();
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(firstTokenMillis));
            call.send(TOKEN);
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(340));
            call.send(DONE).end();
        } else {
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(firstTokenMillis + 340));
            call.reply(200, "{\"choices\":[]}");
        }
    }

    @Override
    public void close() {
        server.close();
    }
}
