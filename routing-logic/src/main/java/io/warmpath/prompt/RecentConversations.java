package io.warmpath.prompt;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.prompt.json.KnownElements;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Lets a conversation's next turn be parsed and tokenized only from where it differs from the last. Thread-safe.
 *
 * <p>A conversation's key is the hash of 256 bytes near its end. They lie at one of a few fixed offsets, so the next
 * turn finds the key in a few tries. Finding the wrong conversation does no harm, as every message is checked before it
 * is used. Only the key is kept until a second turn comes, so single-turn requests cost and evict next to nothing.
 */
public final class RecentConversations {
    private static final int MIN_LIST_BYTES = 1024;
    private static final int SAMPLE_BYTES = 256;

    /** Samples end at offsets with this many bits after the highest: eight for each doubling. */
    private static final int OFFSET_BITS = 3;

    private record Entry(Conversation conversation, long bytes) {}

    private final long maxBytes;
    private final Hasher64 hasher;

    @GuardedBy("this")
    private final Map<Long, Entry> oldestFirst = new LinkedHashMap<>();

    @GuardedBy("this")
    private long bytes;

    /** A {@code maxBytes} of 0 keeps nothing. */
    public RecentConversations(long maxBytes, RandomGenerator random) {
        this.maxBytes = maxBytes;
        this.hasher = Hashing.xxh3_64(random.nextLong());
    }

    public static RecentConversations none() {
        return new RecentConversations(0, () -> 0);
    }

    public synchronized long bytesHeld() {
        return bytes;
    }

    /** Takes a conversation out of the cache for one request, and puts it back at the end. Not thread-safe. */
    final class Loan implements KnownElements.Finder {
        private @Nullable Conversation conversation;
        private int listStart;
        private long key;
        private boolean tokensLent;

        @Override
        public @Nullable KnownElements find(String name, byte[] document, int from, int to) {
            boolean isConversation = name.equals("messages") || name.equals("input");
            if (!isConversation || conversation != null || maxBytes == 0 || to - from < MIN_LIST_BYTES) {
                return null;
            }
            listStart = from;
            conversation = take(document, from, to);
            return conversation.messages();
        }

        /** Takes the sample, so that the document is not needed again. */
        void parsed(byte[] document) {
            if (conversation != null && conversation.messages().listBytes() >= MIN_LIST_BYTES) {
                key = key(document, listStart, sampleEnd(conversation.messages().listBytes()));
            } else {
                conversation = null;
            }
        }

        /** Null after the first call, since a second encoding would overwrite the ids of the first. */
        @Nullable
        Conversation forEncoding() {
            boolean first = !tokensLent;
            tokensLent = true;
            return first ? conversation : null;
        }

        void end() {
            if (conversation != null) {
                keep(key, new Entry(conversation, conversation.estimatedBytes()));
                conversation = null;
            }
        }
    }

    Loan newLoan() {
        return new Loan();
    }

    private Conversation take(byte[] document, int from, int to) {
        for (int end = sampleEnd(to - from); end >= MIN_LIST_BYTES; end = sampleEnd(end - 1)) {
            Entry found = remove(key(document, from, end));
            if (found != null) {
                found.conversation().messages().startKeeping();
                return found.conversation();
            }
        }
        return new Conversation(new KnownElements(hasher));
    }

    private static int sampleEnd(int atMost) {
        return atMost & -(Integer.highestOneBit(atMost) >> OFFSET_BITS);
    }

    private long key(byte[] document, int listStart, int sampleEnd) {
        return hasher.hashBytesToLong(document, listStart + sampleEnd - SAMPLE_BYTES, SAMPLE_BYTES) + sampleEnd;
    }

    private synchronized @Nullable Entry remove(long key) {
        Entry entry = oldestFirst.remove(key);
        bytes -= entry == null ? 0 : entry.bytes();
        return entry;
    }

    private synchronized void keep(long key, Entry entry) {
        if (entry.bytes() > maxBytes / 4) {
            return;
        }
        remove(key);
        oldestFirst.put(key, entry);
        bytes += entry.bytes();
        for (Iterator<Entry> oldest = oldestFirst.values().iterator(); bytes > maxBytes; oldest.remove()) {
            bytes -= oldest.next().bytes();
        }
    }
}
