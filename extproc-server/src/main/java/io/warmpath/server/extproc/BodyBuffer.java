package io.warmpath.server.extproc;

import com.google.protobuf.ByteString;
import java.nio.ByteBuffer;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The one owner of a request's bytes, and of the budget for them and for what is made of them. Not thread-safe. */
final class BodyBuffer {
    /** A body is in the transport's buffers, or in chunks, while it is copied into one array. */
    private static final int COPIES_ON_ARRIVAL = 2;
    /** The array, its parsed strings, the rendered text and the tokens. */
    private static final int COPIES_WHILE_ROUTED = 8;
    /** The room that a body of unannounced length should find. */
    private static final long ASSUMED_BYTES = 64 << 10;

    private final ByteBudget budget;
    private long charged;
    private ByteString body = ByteString.EMPTY;

    BodyBuffer(ByteBudget budget) {
        this.budget = budget;
    }

    /** Takes nothing yet, or a few clients that announce large bodies and send none would use up the budget. */
    boolean hasRoomFor(OptionalLong length) {
        return budget.hasRoomFor(COPIES_WHILE_ROUTED * length.orElse(ASSUMED_BYTES));
    }

    /** Returns whether there is room for more bytes of a body that is still in the transport. */
    boolean arriving(long bytes) {
        return charge(charged + COPIES_ON_ARRIVAL * bytes);
    }

    /** Keeps the chunk in any case, since it may have to be echoed. Returns whether there was room for it. */
    boolean append(ByteString chunk) {
        body = body.concat(chunk);
        return charge((long) COPIES_ON_ARRIVAL * body.size());
    }

    /** The body in one array, or null if there is no room to work on it. */
    @Nullable
    ByteBuffer openForRouting() {
        if (!charge((long) COPIES_WHILE_ROUTED * body.size())) {
            return null;
        }
        ByteBuffer whole = ZeroCopyMarshaller.contiguous(body);
        body = ZeroCopyMarshaller.view(whole);
        return whole;
    }

    /** An edited copy takes the body's place, within what was charged for routing it. */
    void replace(ByteBuffer edited) {
        body = ZeroCopyMarshaller.view(edited);
    }

    /** The router has let go, and only the bytes themselves remain. */
    ByteString routed() {
        long needed = Math.min(charged, body.size());
        budget.giveBack(charged - needed);
        charged = needed;
        return body;
    }

    /** Returns how many bytes of body this let go of. Safe to repeat. */
    int release() {
        int released = body.size();
        body = ByteString.EMPTY;
        budget.giveBack(charged);
        charged = 0;
        return released;
    }

    private boolean charge(long total) {
        if (total > charged) {
            if (!budget.tryTake(total - charged)) {
                return false;
            }
            charged = total;
        }
        return true;
    }
}
