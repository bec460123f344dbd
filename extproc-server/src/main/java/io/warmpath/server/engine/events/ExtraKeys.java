package io.warmpath.server.engine.events;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.msgpack.value.ValueType;

/**
 * What vLLM's {@code extra_keys} add to a store. Each block's list is untagged: the adapter if there is one, media
 * items, the salt on a prompt's first block, then a digest of prompt embeddings.
 *
 * @param digests for each block, a hash of whatever is neither adapter nor salt, or 0
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record ExtraKeys(@Nullable String salt, long @Nullable [] digests) {
    static final ExtraKeys NONE = new ExtraKeys(null, null);

    static ExtraKeys read(PayloadReader in, int blocks, boolean hasAdapter, boolean startsPrompt) throws IOException {
        if (in.arrayLength() != blocks) {
            throw BadEventException.undecodable("extra_keys and block_hashes differ in length");
        }
        String salt = null;
        long[] digests = new long[blocks];
        for (int block = 0; block < blocks; block++) {
            int items = in.skipNil() ? 0 : in.arrayLength();
            if (hasAdapter && items > 0) {
                in.skip(1);
                items--;
            }
            // A bare media identifier would pass for a salt too; either way, no plain prompt matches the block.
            if (startsPrompt && block == 0 && items == 1 && in.nextIs(ValueType.STRING)) {
                salt = in.string();
                continue;
            }
            for (; items > 0; items--) {
                digests[block] = digests[block] * 31 + in.digestOfNext();
            }
        }
        return new ExtraKeys(salt, digests);
    }
}
