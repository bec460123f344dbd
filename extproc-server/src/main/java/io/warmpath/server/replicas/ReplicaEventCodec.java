package io.warmpath.server.replicas;

import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import io.warmpath.fleet.WorkerId;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.reservation.ReplicaEvent;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Replica events as bytes. Changing the format means changing {@link #VERSION}, which keeps old and new replicas apart. */
final class ReplicaEventCodec {
    static final String VERSION = "v1";

    private static final int PLACED = 0;
    private static final int ACCEPTED = 1;
    private static final int ENDED = 2;
    private static final int STILL_OPEN = 3;
    private static final int RESPONSE_STORED = 4;

    /** Only in a stream of its own, which the first release does not read. */
    private static final int ADMISSION = 5;

    record Addressed(String pool, ReplicaEvent event) {
        /** Its approximate size, in memory or encoded. */
        int bytes() {
            if (event instanceof ReplicaEvent.Waiting waiting) {
                return 128
                        + waiting.report().classes().stream()
                                .mapToInt(each -> 64 * (1 + each.tenants().size()))
                                .sum();
            }
            return 128
                    + (event instanceof ReplicaEvent.Placed placed
                            ? placed.blocks().keys().length * Long.BYTES
                            : 0);
        }
    }

    record Batch(long sender, List<Addressed> events) {}

    private ReplicaEventCodec() {}

    static byte[] write(Batch batch) {
        ByteArrayDataOutput out = ByteStreams.newDataOutput();
        out.writeLong(batch.sender());
        for (Addressed addressed : batch.events()) {
            out.writeUTF(addressed.pool());
            write(addressed.event(), out);
        }
        return out.toByteArray();
    }

    private static void write(ReplicaEvent event, ByteArrayDataOutput out) {
        if (event instanceof ReplicaEvent.Placed placed) {
            out.writeByte(PLACED);
            out.writeLong(placed.number());
            write(placed.worker(), out);
            write(placed.blocks(), out);
            out.writeDouble(placed.prefillTokens());
            write(placed.session() == null ? new long[0] : new long[] {placed.session()}, out);
        } else if (event instanceof ReplicaEvent.Accepted accepted) {
            out.writeByte(ACCEPTED);
            out.writeLong(accepted.number());
        } else if (event instanceof ReplicaEvent.Ended ended) {
            out.writeByte(ENDED);
            out.writeLong(ended.number());
        } else if (event instanceof ReplicaEvent.StillOpen open) {
            out.writeByte(STILL_OPEN);
            write(open.numbers().stream().mapToLong(Long::longValue).toArray(), out);
        } else if (event instanceof ReplicaEvent.ResponseStored stored) {
            out.writeByte(RESPONSE_STORED);
            out.writeUTF(stored.id());
            write(stored.worker(), out);
        } else if (event instanceof ReplicaEvent.Admission admission) {
            out.writeByte(ADMISSION);
            AdmissionEventCodec.write(admission, out);
        }
    }

    private static void write(WorkerId worker, ByteArrayDataOutput out) {
        out.writeUTF(worker.address());
        out.writeInt(worker.rank().orElse(-1));
    }

    private static void write(PromptBlocks blocks, ByteArrayDataOutput out) {
        write(blocks.keys(), out);
        out.writeInt(blocks.verifiableBlocks());
        out.writeDouble(blocks.tokensPerKey());
        out.writeInt(blocks.promptTokens());
    }

    private static void write(long[] numbers, ByteArrayDataOutput out) {
        ByteBuffer bytes = ByteBuffer.allocate(numbers.length * Long.BYTES);
        bytes.asLongBuffer().put(numbers);
        out.writeInt(numbers.length);
        out.write(bytes.array());
    }

    static Batch read(byte[] bytes) throws IOException {
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes));
        long sender = in.readLong();
        List<Addressed> events = new ArrayList<>();
        while (in.available() > 0) {
            String pool = in.readUTF();
            ReplicaEvent event = readEvent(in);
            if (event != null) {
                events.add(new Addressed(pool, event));
            }
        }
        return new Batch(sender, events);
    }

    private static @Nullable ReplicaEvent readEvent(DataInputStream in) throws IOException {
        return switch (in.readByte()) {
            case PLACED ->
                new ReplicaEvent.Placed(
                        in.readLong(),
                        readWorker(in),
                        readPromptBlocks(in),
                        readAmount(in, 0),
                        LongStream.of(readLongs(in)).boxed().findFirst().orElse(null));
            case ACCEPTED -> new ReplicaEvent.Accepted(in.readLong());
            case ENDED -> new ReplicaEvent.Ended(in.readLong());
            case STILL_OPEN ->
                new ReplicaEvent.StillOpen(LongStream.of(readLongs(in)).boxed().collect(Collectors.toSet()));
            case RESPONSE_STORED -> new ReplicaEvent.ResponseStored(in.readUTF(), readWorker(in));
            case ADMISSION -> AdmissionEventCodec.read(in);
            default -> throw new IOException("an event of an unknown kind");
        };
    }

    private static WorkerId readWorker(DataInputStream in) throws IOException {
        String address = in.readUTF();
        int rank = in.readInt();
        return new WorkerId(address, rank < 0 ? OptionalInt.empty() : OptionalInt.of(rank));
    }

    private static PromptBlocks readPromptBlocks(DataInputStream in) throws IOException {
        long[] keys = readLongs(in);
        int verifiable = in.readInt();
        if (verifiable < 0 || verifiable > keys.length) {
            throw new IOException("a prompt with more verifiable blocks than blocks");
        }
        return new PromptBlocks(keys, verifiable, readAmount(in, 1), keys.length, in.readInt(), 0, null);
    }

    /** A NaN would spoil a worker's load for good. */
    private static double readAmount(DataInputStream in, double least) throws IOException {
        double amount = in.readDouble();
        if (!(amount >= least && amount <= Integer.MAX_VALUE)) {
            throw new IOException("an impossible number of tokens");
        }
        return amount;
    }

    private static long[] readLongs(DataInputStream in) throws IOException {
        int count = in.readInt();
        if (count < 0 || count > in.available() / Long.BYTES) {
            throw new IOException("a list that is longer than its event");
        }
        long[] numbers = new long[count];
        ByteBuffer.wrap(in.readNBytes(count * Long.BYTES)).asLongBuffer().get(numbers);
        return numbers;
    }
}
