package io.warmpath.prompt;

import io.warmpath.api.Reason;
import io.warmpath.jinja.python.TemplateException;
import io.warmpath.prompt.SequenceEncoder.AddedIds;
import io.warmpath.prompt.image.ImageProcessor;
import io.warmpath.prompt.json.JsonObject;
import io.warmpath.prompt.render.Media;
import io.warmpath.prompt.render.MediaItems;
import io.warmpath.prompt.render.PromptPlan;
import io.warmpath.prompt.render.PromptRenderer;
import io.warmpath.prompt.render.RejectedRequestException;
import io.warmpath.prompt.render.Sequence;
import io.warmpath.prompt.render.Utf8Buffer;
import io.warmpath.prompt.tokenizer.SegmentCache;
import java.io.IOException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Works out the tokens that an engine will make of a request, for one model. Thread-safe. */
public final class PromptEncoder {
    private static final long OWN_CACHE_BYTES = 64L << 20;
    private static final int FIRST_TEXT_BYTES = 1 << 14;
    private static final int MAX_REUSED_TEXT_BYTES = 2 << 20;
    private static final ThreadLocal<Utf8Buffer> TEXT = ThreadLocal.withInitial(() -> new Utf8Buffer(FIRST_TEXT_BYTES));

    private final ModelFiles files;
    private final AddedIds added;
    private final Map<String, Object> defaultTemplateKwargs;
    private final Map<PromptRenderer.Factory, PromptRenderer> renderers = new ConcurrentHashMap<>();

    private final Map<String, Integer> separatorIds = new ConcurrentHashMap<>();

    /**
     * A request's first sequence, for people to read. Media placeholders are not expanded.
     *
     * @param text what the ids were made from; null when the request gave ids, or some were cut off
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    public record Transcript(@Nullable String text, int[] ids) {}

    /** @param defaultTemplateKwargs what the engine's {@code --default-chat-template-kwargs} holds */
    public PromptEncoder(ModelFiles files, Map<String, Object> defaultTemplateKwargs) {
        this.files = files;
        this.added = AddedIds.of(files.tokenizer(), files.specialTokens().get("bos_token"));
        this.defaultTemplateKwargs = defaultTemplateKwargs;
    }

    /** An encoder with a segment cache of its own. */
    public static PromptEncoder load(Path folder, @Nullable Path templateFile) throws IOException {
        SegmentCache cache = new SegmentCache(OWN_CACHE_BYTES, new SecureRandom());
        return new PromptEncoder(ModelFiles.load(folder, templateFile, cache), Map.of());
    }

    public ModelFiles files() {
        return files;
    }

    /** The tokens to route on. {@code now} is the worker's local time, which some templates print. */
    public Prompt encode(
            ParsedRequest request, PromptRenderer.Factory engine, ZonedDateTime now, BooleanSupplier outOfTime)
            throws UnreadableRequestException {
        return withTextBuffer(text -> {
            PromptPlan plan = plan(request, engine);
            Prompt resumed = resume(request.conversationToEncode(), plan, text, now, outOfTime);
            Prompt first =
                    resumed != null ? resumed : encode(plan, plan.sequences().get(0), text, true, now, outOfTime);
            long total = first.totalTokens();
            boolean exact = first.exact() && plan.whole();
            int count = plan.sequences().size();
            int done = 1;
            for (; done < count && !outOfTime.getAsBoolean(); done++) {
                Prompt other = encode(plan, plan.sequences().get(done), text, true, now, outOfTime);
                total += other.totalTokens();
                exact &= other.exact();
            }
            return new Prompt(
                    first.ids(),
                    first.length(),
                    plan.whole() ? first.matchable() : 0,
                    (int) Math.min(total * count / done, Math.max(total, request.bodyBytes())),
                    exact && done == count,
                    first.outOfTime() || done < count,
                    first.lastKeys());
        });
    }

    public Transcript transcribe(ParsedRequest request, PromptRenderer.Factory engine, ZonedDateTime now)
            throws UnreadableRequestException {
        return withTextBuffer(text -> {
            PromptPlan plan = plan(request, engine);
            Sequence sequence = plan.sequences().get(0);
            Prompt prompt = encode(plan, sequence, text, false, now, () -> false);
            if (prompt.totalTokens() > prompt.length()) {
                throw new UnreadableRequestException(Reason.INVALID_TEXT, "the text is past a limit of the tokenizer");
            }
            int[] ids = Arrays.copyOf(prompt.ids(), prompt.length());
            boolean cut = plan.truncation() != null && plan.truncation().maxTokens() == ids.length;
            if (cut || !(sequence instanceof Sequence.Text source)) {
                return new Transcript(null, ids);
            }
            text.clear();
            String continuation = source.write(MediaItems.asTheEngineShowsThem(), now, text);
            String whole = text + continuation;
            return new Transcript(plan.separator() == null ? whole : whole.replace(plan.separator(), ""), ids);
        });
    }

    private PromptPlan plan(ParsedRequest request, PromptRenderer.Factory engine) {
        PromptRenderer renderer = renderers.computeIfAbsent(
                engine, factory -> factory.renderer(files.description(), defaultTemplateKwargs));
        return renderer.plan(request.format(), request.body());
    }

    /** Null if there is no earlier turn to build on, or this one has media. */
    private @Nullable Prompt resume(
            @Nullable Conversation conversation,
            PromptPlan plan,
            Utf8Buffer text,
            ZonedDateTime now,
            BooleanSupplier outOfTime)
            throws UnreadableRequestException {
        if (conversation == null || !(plan.sequences().get(0) instanceof Sequence.Text source)) {
            return null;
        }
        LastRendering rendering = conversation.renderingBy(files.tokenizer(), plan.addSpecialTokens());
        if (rendering == null) {
            return null;
        }
        MediaItems shown = MediaItems.asTheEngineShowsThem();
        boolean usable = false;
        try {
            rendering.clear();
            String continuation = source.write(shown, now, rendering);
            if (shown.sawAny() || !rendering.isWhole()) {
                return null;
            }
            SequenceEncoder encoder = new SequenceEncoder(files.tokenizer(), added, plan.addSpecialTokens(), outOfTime);
            Prompt prompt = withoutSeparators(encoder.resumed(rendering, text, continuation), plan);
            usable = true;
            return plan.truncation() == null ? prompt : encoder.truncated(prompt, plan.truncation(), true);
        } finally {
            if (!usable) {
                conversation.forgetRendering();
            }
        }
    }

    private Prompt encode(
            PromptPlan plan,
            Sequence sequence,
            Utf8Buffer text,
            boolean withStandIns,
            ZonedDateTime now,
            BooleanSupplier outOfTime)
            throws UnreadableRequestException {
        SequenceEncoder encoder = new SequenceEncoder(files.tokenizer(), added, plan.addSpecialTokens(), outOfTime);
        Prompt prompt;
        if (sequence instanceof Sequence.Text source) {
            MediaItems shown = MediaItems.asTheEngineShowsThem();
            text.clear();
            String continuation = source.write(shown, now, text);
            if (shown.sawAny() && withStandIns) {
                List<JsonObject> items = shown.items();
                MarkedText marked = atPlaceholders(text, items);
                if (marked == null) {
                    Utf8Buffer withMarkers = new Utf8Buffer(text.size() + FIRST_TEXT_BYTES);
                    source.write(MediaItems.asMarkers(), now, withMarkers);
                    marked = MarkedText.byComparing(text, withMarkers);
                }
                prompt = encoder.withMedia(
                        marked,
                        items.stream()
                                .map(item -> StandIn.of(item, files.imageProcessor()))
                                .toList(),
                        continuation);
                if (plan.saltsWithMedia()) {
                    prompt = prompt.saltedWith(StandIn.ofAll(items));
                }
            } else {
                prompt = encoder.plain(text, continuation);
            }
            prompt = withoutSeparators(prompt, plan);
        } else {
            int[] ids = ((Sequence.Ids) sequence).ids();
            prompt = new Prompt(ids, ids.length, ids.length, ids.length, true, false);
        }
        return plan.truncation() == null
                ? prompt
                : encoder.truncated(prompt, plan.truncation(), sequence instanceof Sequence.Text);
    }

    private @Nullable MarkedText atPlaceholders(Utf8Buffer text, List<JsonObject> items) {
        ImageProcessor processor = files.imageProcessor();
        return processor != null && items.stream().allMatch(Media::isImage)
                ? MarkedText.byPlaceholders(text, processor, items.size())
                : null;
    }

    private Prompt withoutSeparators(Prompt prompt, PromptPlan plan) {
        String separator = plan.separator();
        return separator == null
                ? prompt
                : prompt.without(separatorIds.computeIfAbsent(
                        separator, token -> files.tokenizer().encode(token, false)[0]));
    }

    private interface Work<T> {
        T with(Utf8Buffer text) throws UnreadableRequestException;
    }

    /** Runs the work with this thread's buffer, and turns its failures into the checked exception. */
    private static <T> T withTextBuffer(Work<T> work) throws UnreadableRequestException {
        Utf8Buffer text = TEXT.get();
        try {
            return work.with(text);
        } catch (RejectedRequestException e) {
            throw new UnreadableRequestException(
                    e.lacksTemplate() ? Reason.NO_TEMPLATE : Reason.INVALID_REQUEST, e.getMessage());
        } catch (TemplateException e) {
            throw new UnreadableRequestException(Reason.TEMPLATE_ERROR, e.getMessage());
        } finally {
            if (text.array().length > MAX_REUSED_TEXT_BYTES) {
                TEXT.remove();
            }
        }
    }
}
