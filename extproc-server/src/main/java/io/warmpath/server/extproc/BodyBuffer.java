package io.warmpath.server.extproc;

import com.google.protobuf.ByteString;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalLong;

/** The one owner of a request's bytes, and of the budget for them and for what is made of them. Not thread-safe. */
final class BodyBuffer {
    /** A body is in the transport's buffers, or in chunks, while it is copied into one array. */
    private static final int COPIES_ON_ARRIVAL = 2;
    /** The array, its parsed strings, the rendered text and the tokens. */
    static final int COPIES_WHILE_ROUTED = 8;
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
    boolean arriving(long bytes, boolean mayOverdraw) {
        return charge(charged + COPIES_ON_ARRIVAL * bytes, mayOverdraw);
    }

    /** Keeps the chunk in any case, since it may have to be echoed. Returns whether there was room for it. */
    boolean append(ByteString chunk, boolean mayOverdraw) {
        body = body.concat(chunk);
        return charge((long) COPIES_ON_ARRIVAL * body.size(), mayOverdraw);
    }

    /** Returns whether there is room to read the body as a prompt. */
    boolean reserveForRouting() {
        return charge((long) COPIES_WHILE_ROUTED * body.size(), false);
    }

    /** The body in one array, which lets go of its chunks. */
    ByteBuffer open() {
        ByteBuffer whole = ZeroCopyMarshaller.contiguous(body);
        body = ZeroCopyMarshaller.view(whole);
        return whole;
    }

    /** An edited copy takes the body's place, within what was charged for routing it. */
    void replace(ByteBuffer edited) {
        body = ZeroCopyMarshaller.view(edited);
    }

    /** The same, for pieces that lie mostly in the body's own array. */
    void replace(List<ByteBuffer> pieces) {
        body = ByteString.copyFrom(pieces.stream()
                .map(piece -> ZeroCopyMarshaller.view(piece.slice()))
                .toList());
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

    private boolean charge(long total, boolean mayOverdraw) {
        if (total > charged) {
            if (mayOverdraw) {
                budget.overdraw(total - charged);
            } else if (!budget.tryTake(total - charged)) {
                return false;
            }
            charged = total;
        }
        return true;
    }
}
