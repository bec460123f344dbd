package io.warmpath.server.replicas;

import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import io.warmpath.flowcontrol.QueueReport;
import io.warmpath.reservation.ReplicaEvent;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The events of admission as bytes. Each says its length, so that a replica can skip the kinds, and the trailing fields,
 * that a later release adds.
 */
final class AdmissionEventCodec {
    private static final int TURN_HELD = 0;
    private static final int SESSION_NAMED = 1;
    private static final int WAITING = 2;

    /** Keeps sums over replicas from overflowing. */
    private static final long MOST_AMOUNT = 1L << 50;

    private AdmissionEventCodec() {}

    static void write(ReplicaEvent.Admission event, ByteArrayDataOutput framed) {
        ByteArrayDataOutput out = ByteStreams.newDataOutput();
        if (event instanceof ReplicaEvent.TurnHeld held) {
            out.writeByte(TURN_HELD);
            out.writeUTF(held.model());
            out.writeLong(held.previousAnchor());
        } else if (event instanceof ReplicaEvent.SessionNamed named) {
            out.writeByte(SESSION_NAMED);
            out.writeLong(named.name());
            out.writeLong(named.anchor());
        } else if (event instanceof ReplicaEvent.Waiting waiting) {
            out.writeByte(WAITING);
            out.writeBoolean(waiting.forRoom());
            out.writeUTF(waiting.report().model());
            out.writeInt(waiting.report().classes().size());
            waiting.report().classes().forEach(each -> write(each, out));
        }
        byte[] bytes = out.toByteArray();
        framed.writeInt(bytes.length);
        framed.write(bytes);
    }

    private static void write(QueueReport.OfClass report, ByteArrayDataOutput out) {
        out.writeUTF(report.name());
        out.writeLong(report.requests());
        out.writeLong(report.promptTokens());
        out.writeLong(report.cachedTokens());
        out.writeLong(report.servedTokens());
        out.writeInt(report.tenants().size());
        for (QueueReport.OfTenant tenant : report.tenants()) {
            QueueReport.Claim head = tenant.head();
            out.writeLong(tenant.tenant());
            out.writeLong(tenant.servedTokens());
            out.writeBoolean(head != null);
            if (head != null) {
                out.writeLong(head.strictPriority());
                out.writeDouble(head.seniority());
            }
        }
    }

    /** Null for an event of a kind that we do not know. */
    static ReplicaEvent.@Nullable Admission read(DataInputStream framed) throws IOException {
        int length = framed.readInt();
        if (length < 0 || length > framed.available()) {
            throw new IOException("an event that is longer than its entry");
        }
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(framed.readNBytes(length)));
        return switch (in.readByte()) {
            case TURN_HELD -> new ReplicaEvent.TurnHeld(in.readUTF(), in.readLong());
            case SESSION_NAMED -> new ReplicaEvent.SessionNamed(in.readLong(), in.readLong());
            case WAITING -> new ReplicaEvent.Waiting(in.readBoolean(), new QueueReport(in.readUTF(), readClasses(in)));
            default -> null;
        };
    }

    private static List<QueueReport.OfClass> readClasses(DataInputStream in) throws IOException {
        List<QueueReport.OfClass> classes = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            classes.add(new QueueReport.OfClass(
                    in.readUTF(), readAmount(in), readAmount(in), readAmount(in), readAmount(in), readTenants(in)));
        }
        return classes;
    }

    private static List<QueueReport.OfTenant> readTenants(DataInputStream in) throws IOException {
        List<QueueReport.OfTenant> tenants = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            tenants.add(new QueueReport.OfTenant(
                    in.readLong(),
                    readAmount(in),
                    in.readBoolean() ? new QueueReport.Claim(in.readLong(), in.readDouble()) : null));
        }
        return tenants;
    }

    private static long readAmount(DataInputStream in) throws IOException {
        long amount = in.readLong();
        if (amount < 0 || amount > MOST_AMOUNT) {
            throw new IOException("an impossible number of requests or tokens");
        }
        return amount;
    }
}
