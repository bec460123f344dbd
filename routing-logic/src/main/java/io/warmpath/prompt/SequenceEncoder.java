package io.warmpath.prompt;

import io.warmpath.api.Reason;
import io.warmpath.prompt.render.PromptPlan.Truncation;
import io.warmpath.prompt.render.Utf8Buffer;
import io.warmpath.prompt.tokenizer.TokenBuffer;
import io.warmpath.prompt.tokenizer.Tokenizer;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Turns one sequence of a request into tokens. Used once, by one thread. */
final class SequenceEncoder {
    private static final int MAX_STAND_INS = 1 << 18;
    private static final int BYTES_PER_TOKEN = 4;

    private final Tokenizer tokenizer;
    private final AddedIds added;
    private final boolean addSpecialTokens;
    private final BooleanSupplier outOfTime;
    private TokenBuffer tokens = new TokenBuffer(0);
    private int standIns;
    private int unreadBytes;

    /** The ids that a tokenizer puts around a text. {@code bos} is -1 if it has no such token. */
    record AddedIds(int before, int after, int bos) {
        static AddedIds of(Tokenizer tokenizer, @Nullable String bosToken) {
            int[] bare = tokenizer.encode("a", false);
            int[] wrapped = tokenizer.encode("a", true);
            int before = 0;
            while (before + bare.length < wrapped.length
                    && !Arrays.equals(wrapped, before, before + bare.length, bare, 0, bare.length)) {
                before++;
            }
            int[] bos = bosToken == null ? new int[0] : tokenizer.encode(bosToken, false);
            return new AddedIds(before, wrapped.length - bare.length - before, bos.length == 1 ? bos[0] : -1);
        }
    }

    SequenceEncoder(Tokenizer tokenizer, AddedIds added, boolean addSpecialTokens, BooleanSupplier outOfTime) {
        this.tokenizer = tokenizer;
        this.added = added;
        this.addSpecialTokens = addSpecialTokens;
        this.outOfTime = outOfTime;
    }

    /** The text as the engine tokenizes it, any media placeholders left unexpanded. */
    Prompt plain(Utf8Buffer text, String continuation) throws UnreadableRequestException {
        append(wellFormed(text), 0, text.size(), addSpecialTokens);
        appendContinuation(continuation);
        return prompt(tokens.size(), unreadBytes == 0);
    }

    /** The same, for a text that was written over an earlier one. The buffer is only scratch space. */
    Prompt resumed(LastRendering rendering, Utf8Buffer text, String continuation) throws UnreadableRequestException {
        int from = rendering.writeRest(text);
        tokens = rendering.checkpoints().tokens();
        unreadBytes = text.size()
                - tokenizer.resume(
                        wellFormed(text), from, text.size(), addSpecialTokens, rendering.checkpoints(), outOfTime);
        appendContinuation(continuation);
        return prompt(tokens.size(), unreadBytes == 0).following(rendering.keys());
    }

    /** The engine's tokens up to the first media item; after it, the marked text with stand-in ids for each marker. */
    Prompt withMedia(MarkedText marked, List<StandIn> items, String continuation) throws UnreadableRequestException {
        byte[] text = wellFormed(marked.text());
        int position = marked.trueBytes();
        append(text, 0, position, addSpecialTokens);
        // The last token may merge with whatever the processor puts before the item.
        int matchable = Math.max(0, tokens.size() - 1 - (addSpecialTokens ? added.after() : 0));
        for (StandIn item : items) {
            int marker = marked.nextMarker(position);
            append(text, position, marker, false);
            append(item);
            position = marked.after(marker);
        }
        append(text, position, marked.text().size(), false);
        appendContinuation(continuation);
        return prompt(matchable, false);
    }

    /** Cuts a sequence as the engine will. Only a prompt that came as text has special tokens that survive the cut. */
    Prompt truncated(Prompt prompt, Truncation truncation, boolean tokenized) {
        int limit = truncation.maxTokens();
        if (limit < 0) {
            return new Prompt(
                    prompt.ids(), prompt.length(), prompt.matchable(), prompt.totalTokens(), false, prompt.outOfTime());
        } else if (prompt.totalTokens() <= limit) {
            return prompt;
        } else if (!prompt.exact()) {
            int length = Math.min(prompt.length(), limit);
            int matchable = truncation.keepsTail() ? 0 : Math.min(prompt.matchable(), length);
            return new Prompt(prompt.ids(), length, matchable, limit, false, prompt.outOfTime());
        }
        boolean spares = tokenized && addSpecialTokens && truncation.sparesSpecialTokens();
        int head = truncation.keepsTail()
                ? Math.min(limit, spares ? added.before() : 0)
                : Math.max(0, limit - (spares ? added.after() : 0));
        int[] ids = Arrays.copyOf(prompt.ids(), limit);
        System.arraycopy(prompt.ids(), prompt.length() - (limit - head), ids, head, limit - head);
        return new Prompt(ids, limit, limit, limit, true, false);
    }

    private void append(byte[] text, int from, int to, boolean withSpecialTokens) {
        int reached = unreadBytes > 0 ? from : tokenizer.encode(text, from, to, withSpecialTokens, tokens, outOfTime);
        unreadBytes += to - reached;
    }

    /** SGLang tokenizes the start of the answer like a prompt of its own, less the first BOS. */
    private void appendContinuation(String continuation) throws UnreadableRequestException {
        if (continuation.isEmpty() || unreadBytes > 0) {
            return;
        }
        Utf8Buffer text = new Utf8Buffer(continuation.length());
        text.append(continuation);
        TokenBuffer own = new TokenBuffer();
        unreadBytes = text.size() - tokenizer.encode(wellFormed(text), 0, text.size(), true, own, outOfTime);
        for (int i = 0; i < own.size(); i++) {
            if (i > 0 || own.array()[0] != added.bos()) {
                tokens.add(own.array()[i]);
            }
        }
    }

    private void append(StandIn item) {
        int count = unreadBytes > 0 ? 0 : Math.min(item.tokens(), Math.max(2, MAX_STAND_INS - standIns));
        for (int i = 0; i < count; i++) {
            tokens.add(item.id(i));
        }
        standIns += count;
    }

    private Prompt prompt(int matchable, boolean exact) {
        return new Prompt(
                tokens.array(),
                tokens.size(),
                matchable,
                tokens.size() + unreadBytes / BYTES_PER_TOKEN,
                exact,
                unreadBytes > 0 && outOfTime.getAsBoolean());
    }

    private static byte[] wellFormed(Utf8Buffer text) throws UnreadableRequestException {
        if (!text.isWellFormed()) {
            throw new UnreadableRequestException(Reason.INVALID_TEXT, "the prompt holds a lone surrogate");
        }
        return text.array();
    }
}
