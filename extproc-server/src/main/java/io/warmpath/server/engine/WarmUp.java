package io.warmpath.server.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.warmpath.engine.registry.Engines;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.PromptEncoder;
import io.warmpath.prompt.RecentConversations;
import io.warmpath.prompt.UnreadableRequestException;
import io.warmpath.prompt.render.RequestFormat;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Runs a new encoder before any request does, so that the first find its classes loaded and its loops compiled. */
final class WarmUp {
    private static final int ROUNDS = 30;

    /** The third is the first to build on another. */
    private static final int TURNS = 3;

    private static final int MESSAGES = 21;
    private static final String TEXT =
            "It’s the 3rd try:\\n\\tif (count > 10) { return \\\"done\\\"; } // 完成。\\n".repeat(20);

    private WarmUp() {}

    static PromptEncoder of(PromptEncoder encoder) {
        try {
            RecentConversations recent = new RecentConversations(1 << 20, new SplittableRandom());
            for (int round = 0; round < ROUNDS; round++) {
                byte[] body = conversation(round / TURNS).getBytes(UTF_8);
                ParsedRequest request = ParsedRequest.parse(RequestFormat.CHAT, body, 0, body.length, recent);
                encoder.encode(request, Engines.DEFAULT, ZonedDateTime.now(ZoneOffset.UTC), () -> false);
                request.release();
            }
        } catch (UnreadableRequestException e) {
            // A base model has no chat template, and is none the worse for it.
        }
        return encoder;
    }

    /** Half of its messages are the same in every round, so that both hits and misses of the segment cache are run. */
    private static String conversation(int round) {
        return IntStream.range(0, MESSAGES)
                .mapToObj(i -> "{\"role\":\"" + (i % 2 == 0 ? "user" : "assistant") + "\",\"content\":\""
                        + (i % 2 * round) + " " + i + TEXT + "\"}")
                .collect(joining(",", "{\"messages\":[", "]}"));
    }
}
