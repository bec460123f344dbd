package io.warmpath.server.engine.events;

import static io.warmpath.server.engine.events.Payloads.removed;
import static io.warmpath.server.engine.events.Payloads.stored;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import io.warmpath.index.events.WorkerBlocks;
import io.warmpath.settings.InvalidSettingException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Over real sockets. */
class KvEventServiceTest extends WorkerFixture {
    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final Duration BRIEFLY = Duration.ofMillis(500);

    private final InetSocketAddress replay = ScriptedEngine.freeAddress();
    private ScriptedEngine engine = new ScriptedEngine(replay);
    private final InetSocketAddress events = ScriptedEngine.freeAddress();
    private final KvEventService service = new KvEventService();

    @AfterEach
    void close() throws InterruptedException {
        service.close();
        engine.close();
    }

    @Test
    void rebuildsFromALongReplayThenFillsGaps() {
        IntStream.range(0, 2500).forEach(n -> engine.lose(stored(n)));
        EventStream stream = join(replay);
        await(() -> stream.caughtUp() && blocks.blocks() == 2500);

        engine.lose(removed(1));
        engine.publish(removed(2));
        await(() -> stream.stats().batches.get() == 2502);
        assertThat(blocks.blocks()).isEqualTo(2498);
        await(() -> stream.backlogBytes() == 0);

        stream.close();
        stream.close();
        assertThat(stream.connected()).isFalse();
        assertThat(blocks.blocks()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void noticesARestartThatResumesAtTheExpectedNumber(boolean engineDials, boolean replays) throws Exception {
        Consumer<ScriptedEngine> connect = each -> {
            if (engineDials) {
                each.dial(events);
            } else {
                each.bind(events);
            }
            each.awaitSubscribers(1);
        };
        EventStream stream = engineDials
                ? service.accept("w", events, replays ? replay : null, blocks)
                : service.subscribe("w", events, replays ? replay : null, blocks);
        assertThat(stream.connected()).isFalse();
        connect.accept(engine);
        engine.publish(stored(1));
        await(() -> holds(1) && stream.connected());

        engine.close();
        await(() -> !stream.connected());
        engine = new ScriptedEngine(replay);
        engine.lose(stored(2));
        connect.accept(engine);
        engine.publish(stored(3));
        await(() -> holds(3));
        assertThat(held()).isEqualTo(replays ? List.of(2, 3) : List.of(3));

        stream.restarted();
        engine.publish(stored(4));
        await(() -> holds(4));
        assertThat(holds(3)).isTrue();
        assertThat(stream.stats().restarts.get()).isEqualTo(1);
    }

    @Test
    void aRestartThatOnlyThePollerSawDropsTheBlocks() {
        EventStream stream = join(null);
        engine.publish(stored(1));
        await(() -> holds(1));
        stream.restarted();
        await(() -> !holds(1));
    }

    @Test
    void badMessagesDoNotEndTheStream() {
        EventStream stream = join(null);
        engine.publish(stored(1));
        engine.sendFrames(new byte[3]);
        engine.sendFrames(new byte[0], new byte[7], new byte[0]);
        engine.publish("not an event");
        engine.publish(stored(9, "padding", new byte[BatchDecoder.MAX_PAYLOAD_BYTES]));
        engine.publish(stored(2));
        await(() -> holds(2));
        assertThat(held()).containsExactly(1, 2);
        assertThat(stream.stats().undecodable.get()).isEqualTo(3);
        assertThat(stream.stats().oversized.get()).isEqualTo(1);

        engine.sendFrames(new byte[0], new byte[8], new byte[ZmqConnection.MAX_FRAME_BYTES + 1]);
        engine.awaitSubscribers(1);
        engine.publish(stored(3));
        await(() -> holds(3));
    }

    @Test
    void aDeadReplayPortOnlyDelaysTheStream() {
        EventStream stream = join(ScriptedEngine.freeAddress());
        engine.publish(stored(1));
        await(() -> stream.caughtUp() && holds(1));
    }

    @Test
    void whatIsNotAPublisherIsNeverConnected() throws IOException {
        HttpServer web = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        web.start();
        try {
            List<InetSocketAddress> wrong = List.of(events, replay, web.getAddress());
            List<EventStream> streams = wrong.stream()
                    .map(address -> service.subscribe("w", address, replay, blocks))
                    .toList();
            await(() -> {
                assertThat(streams).noneMatch(EventStream::connected);
                return streams.stream().allMatch(EventStream::caughtUp);
            });
            assertThat(wrong).noneMatch(address -> EventProbe.publishes(address, BRIEFLY));
            assertThat(EventProbe.replays(web.getAddress(), BRIEFLY)).isFalse();
        } finally {
            web.stop(0);
        }
    }

    @Test
    void theProbeTellsTheTwoSocketsApart() {
        engine.bind(events);
        assertThat(EventProbe.publishes(events, PATIENCE)).isTrue();
        assertThat(EventProbe.replays(replay, PATIENCE)).isTrue();
        assertThat(EventProbe.replays(events, BRIEFLY)).isFalse();
    }

    @Test
    void aTakenPortIsNamed() {
        assertThatThrownBy(() -> service.accept("w", replay, null, blocks))
                .isInstanceOf(InvalidSettingException.class)
                .hasMessageContaining(":" + replay.getPort());
    }

    @Test
    void manyWorkersNeedNoMoreThreads() {
        engine.lose(stored(1));
        join(null);
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        List<WorkerBlocks> workers =
                IntStream.rangeClosed(1, 60).mapToObj(index::addWorker).toList();
        workers.forEach(worker -> service.subscribe("w", events, replay, worker));
        await(() -> workers.stream().allMatch(worker -> worker.blocks() == 1));
        assertThat(Thread.getAllStackTraces().keySet().stream().filter(thread -> !before.contains(thread)))
                .hasSizeLessThan(10);
    }

    private EventStream join(InetSocketAddress replayAddress) {
        engine.bind(events);
        EventStream stream = service.subscribe("w", events, replayAddress, blocks);
        engine.awaitSubscribers(1);
        await(stream::connected);
        return stream;
    }

    private static void await(BooleanSupplier condition) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.getAsBoolean()) {
            assertThat(deadline - System.nanoTime()).as("time left to wait").isPositive();
            LockSupport.parkNanos(2_000_000);
        }
    }
}
