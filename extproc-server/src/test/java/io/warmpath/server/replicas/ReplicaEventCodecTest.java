package io.warmpath.server.replicas;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.warmpath.fleet.WorkerId;
import io.warmpath.flowcontrol.QueueReport;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.reservation.ReplicaEvent;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReplicaEventCodecTest {
    private static final WorkerId WORKER = new WorkerId("[fd00::1]:8000", OptionalInt.of(3));
    private static final ReplicaEventCodec.Batch BATCH = new ReplicaEventCodec.Batch(
            -5,
            Stream.of(
                            new ReplicaEvent.Placed(
                                    1, WORKER, new PromptBlocks(new long[] {-1, 2}, 1, 16, 2, 40, 0, null), 8, 99L),
                            new ReplicaEvent.Accepted(1),
                            new ReplicaEvent.Ended(1),
                            new ReplicaEvent.TurnHeld("m", -3),
                            new ReplicaEvent.SessionNamed(4, 5),
                            new ReplicaEvent.Waiting(
                                    true,
                                    new QueueReport(
                                            "m",
                                            List.of(new QueueReport.OfClass(
                                                    "chat",
                                                    1,
                                                    2,
                                                    3,
                                                    4,
                                                    List.of(
                                                            new QueueReport.OfTenant(-7, 4, null),
                                                            new QueueReport.OfTenant(
                                                                    8, 0, new QueueReport.Claim(9, 0.5))))))),
                            new ReplicaEvent.StillOpen(Set.of(4L, 5L)),
                            new ReplicaEvent.ResponseStored("resp_é", WorkerId.of("10.0.0.1:8000")))
                    .map(event -> new ReplicaEventCodec.Addressed("canary", event))
                    .toList());

    @Test
    void everyKindComesBackAsItWasSent() throws IOException {
        assertThat(ReplicaEventCodec.read(ReplicaEventCodec.write(BATCH)))
                .usingRecursiveComparison()
                .isEqualTo(BATCH);
    }

    @Test
    void aLengthBeyondTheBytesIsRefusedBeforeAnythingIsAllocated() {
        byte[] bytes = ReplicaEventCodec.write(new ReplicaEventCodec.Batch(
                1, List.of(new ReplicaEventCodec.Addressed("", new ReplicaEvent.StillOpen(Set.of())))));
        ByteBuffer.wrap(bytes).putInt(bytes.length - Integer.BYTES, Integer.MAX_VALUE);

        assertThatThrownBy(() -> ReplicaEventCodec.read(bytes)).isInstanceOf(IOException.class);
    }

    @Test
    void anAdmissionEventOfALaterReleaseIsSkipped() throws IOException {
        ReplicaEventCodec.Addressed named = new ReplicaEventCodec.Addressed("", new ReplicaEvent.SessionNamed(4, 5));
        byte[] bytes = ReplicaEventCodec.write(new ReplicaEventCodec.Batch(1, List.of(named, named)));
        bytes[Long.BYTES + Short.BYTES + 1 + Integer.BYTES] = 99;

        assertThat(ReplicaEventCodec.read(bytes).events()).containsExactly(named);
    }

    @Test
    void aFullQueueDropsEventsButStillKnowsWhatIsOpen() throws InterruptedException {
        Outgoing outgoing = new Outgoing();
        PromptBlocks large = new PromptBlocks(new long[1 << 17], 0, 16, 0, 0, 0, null);
        for (long number = 0; number < 40; number++) {
            outgoing.add("default", new ReplicaEvent.Placed(number, WORKER, large, 0, null));
        }
        assertThat(outgoing.dropped()).isEqualTo(25);
        LongStream.range(0, 39).forEach(number -> outgoing.add("default", new ReplicaEvent.Ended(number)));
        outgoing.discard();

        outgoing.reportOpen("default");

        assertThat(outgoing.take(1))
                .map(ReplicaEventCodec.Addressed::event)
                .containsExactly(new ReplicaEvent.StillOpen(Set.of(39L)));
    }
}
