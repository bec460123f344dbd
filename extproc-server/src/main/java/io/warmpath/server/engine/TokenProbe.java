package io.warmpath.server.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.TextNode;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.WorkerId;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.Prompt;
import io.warmpath.prompt.PromptEncoder;
import io.warmpath.prompt.UnreadableRequestException;
import io.warmpath.prompt.render.RequestFormat;
import java.nio.ByteBuffer;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Compares our tokens with one worker's, on requests made up for the purpose. */
final class TokenProbe {
    private static final String SUBJECT = "tokens";
    private static final String ENDPOINT_FIX = "Add --enable-scale-out to vLLM, or upgrade the engine.";

    private record Probe(String name, RequestFormat format, String fields, String fix) {}

    private static final String TEMPLATE_FIX = "Give the model the engine's --chat-template as 'template', and its"
            + " --default-chat-template-kwargs as 'chat_template_kwargs', or set 'tokenizer: worker'.";

    // The completion comes first, so that a wrong tokenizer is not blamed on the template.
    private static final List<Probe> PROBES = List.of(
            new Probe(
                    "a completion",
                    RequestFormat.COMPLETIONS,
                    "\"prompt\":\"Hello, caf\\u00e9 \\u4e16\\u754c!\\n\\n    return 12345\"",
                    "Name the engine's own tokenizer with --tokenizer."),
            new Probe("a chat", RequestFormat.CHAT, """
                    "messages":[{"role":"user","content":"What is 12 + 30?"},{"role":"assistant","content":"42"},
                    {"role":"user","content":"And twice that?"}]""", TEMPLATE_FIX),
            new Probe("a chat with tools", RequestFormat.CHAT, """
                    "messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"Rain in Oslo?"}],
                    "tools":[{"type":"function","function":{"name":"weather","description":"The forecast.",
                    "parameters":{"type":"object","properties":{"city":{"type":"string","description":"Its name."}}}}}]""", TEMPLATE_FIX));

    private final String address;
    private final ModelList served;
    private final EngineTokenizer worker;

    TokenProbe(String address, ModelList served, EngineClient client) {
        this.address = address;
        this.served = served;
        this.worker = new EngineTokenizer(client);
    }

    /** Whether the worker gives tokens at all. It never fails. */
    CompletableFuture<Boolean> workerTokenizes() {
        return workerTokenizes(true);
    }

    private CompletableFuture<Boolean> workerTokenizes(boolean mayUseTokenizeApi) {
        Probe probe = PROBES.get(0);
        return worker.tokenize(WorkerId.of(address), probe.format(), ByteBuffer.wrap(bodyOf(probe)), mayUseTokenizeApi)
                .handle((tokens, failure) -> failure == null);
    }

    private byte[] bodyOf(Probe probe) {
        return ("{\"model\":" + TextNode.valueOf(served.names().get(0)) + "," + probe.fields() + "}").getBytes(UTF_8);
    }

    Finding run(CompletableFuture<TokenSource> loading) {
        TokenSource source;
        try {
            source = loading.join();
        } catch (CompletionException e) {
            String fix = "Name a hub model or a folder with --tokenizer.";
            return workerTokenizes().join()
                    ? Finding.warn(
                            SUBJECT,
                            "asked of the engine for each request, since there is no tokenizer here: "
                                    + EngineClient.describe(e) + ". " + fix)
                    : Finding.fault(SUBJECT, "no tokenizer: " + EngineClient.describe(e), fix);
        }
        if (source instanceof TokenSource.Missing) {
            return Finding.off(SUBJECT, "not known for this engine, so prompts are compared as text");
        }
        List<String> answered = new ArrayList<>();
        String problem = "";
        for (Probe probe : PROBES) {
            byte[] body = bodyOf(probe);
            int[] theirs;
            try {
                theirs = worker.tokenize(WorkerId.of(address), probe.format(), ByteBuffer.wrap(body), true)
                        .join();
            } catch (CompletionException e) {
                problem = EngineClient.describe(e); // base models refuse chats, and many engines refuse tools
                continue;
            }
            String difference =
                    source instanceof TokenSource.Local local ? difference(local.encoder(), probe, body, theirs) : null;
            if (difference != null) {
                return Finding.fault(SUBJECT, "for " + probe.name() + ", " + difference, probe.fix());
            }
            answered.add(probe.name());
        }
        if (source instanceof TokenSource.Remote
                && !answered.isEmpty()
                && !workerTokenizes(false).join()) {
            return Finding.warn(
                    SUBJECT,
                    "made by the engine's /tokenize, so requests that it cannot express, such as /v1/responses and /v1/messages, are compared as text. On vLLM, add --enable-scale-out.");
        }
        return summary(source instanceof TokenSource.Local, answered, problem);
    }

    private static Finding summary(boolean local, List<String> answered, String problem) {
        if (!answered.isEmpty()) {
            return Finding.ok(
                    SUBJECT,
                    (local ? "equal to the engine's for " : "made by the engine for ") + String.join(", ", answered));
        }
        return local
                ? Finding.off(SUBJECT, "not compared: " + problem + ". " + ENDPOINT_FIX)
                : Finding.fault(SUBJECT, "this model needs the engine's tokens, but " + problem, ENDPOINT_FIX);
    }

    private @Nullable String difference(PromptEncoder encoder, Probe probe, byte[] body, int[] theirs) {
        try {
            ParsedRequest request = ParsedRequest.parse(probe.format(), body, 0, body.length);
            Prompt ours =
                    encoder.encode(request, served.engine(), ZonedDateTime.now(ZoneId.systemDefault()), () -> false);
            int position = Arrays.mismatch(ours.ids(), 0, ours.length(), theirs, 0, theirs.length);
            return position < 0
                    ? null
                    : "ours differ from the engine's at position " + position + " (" + ours.length() + " against "
                            + theirs.length + ")";
        } catch (UnreadableRequestException e) {
            return "we make none: " + e.getMessage();
        }
    }
}
