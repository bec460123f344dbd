package io.warmpath.server.replicas;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.warmpath.fleet.WorkerId;
import io.warmpath.router.Note;
import io.warmpath.router.Ticket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class NotesTest {
    private static final WorkerId WORKER = new WorkerId("[fd00::1]:8000", OptionalInt.of(3));
    private static final Notes.Batch BATCH = new Notes.Batch(
            -5,
            Stream.of(
                            new Note.Placed(1, WORKER, new Ticket(new long[] {-1, 2}, 1, 16, 2, 40, 0, null), 8, 99L),
                            new Note.Accepted(1),
                            new Note.Ended(1),
                            new Note.StillOpen(Set.of(4L, 5L)),
                            new Note.ResponseStored("resp_é", WorkerId.of("10.0.0.1:8000")))
                    .map(note -> new Notes.Addressed("canary", note))
                    .toList());

    @Test
    void everyKindComesBackAsItWasSent() throws IOException {
        assertThat(Notes.read(Notes.write(BATCH))).usingRecursiveComparison().isEqualTo(BATCH);
    }

    @Test
    void aLengthBeyondTheBytesIsRefusedBeforeAnythingIsAllocated() {
        byte[] bytes = Notes.write(new Notes.Batch(1, List.of(new Notes.Addressed("", new Note.StillOpen(Set.of())))));
        ByteBuffer.wrap(bytes).putInt(bytes.length - Integer.BYTES, Integer.MAX_VALUE);

        assertThatThrownBy(() -> Notes.read(bytes)).isInstanceOf(IOException.class);
    }

    @Test
    void aFullQueueDropsNotesButStillKnowsWhatIsOpen() throws InterruptedException {
        Outgoing outgoing = new Outgoing();
        Ticket large = new Ticket(new long[1 << 17], 0, 16, 0, 0, 0, null);
        for (long number = 0; number < 40; number++) {
            outgoing.add("default", new Note.Placed(number, WORKER, large, 0, null));
        }
        assertThat(outgoing.dropped()).isEqualTo(25);
        LongStream.range(0, 39).forEach(number -> outgoing.add("default", new Note.Ended(number)));
        outgoing.discard();

        outgoing.reportOpen("default");

        assertThat(outgoing.take(1)).map(Notes.Addressed::note).containsExactly(new Note.StillOpen(Set.of(39L)));
    }
}
