package io.warmpath.server.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.warmpath.server.runtime.Threads;
import io.warmpath.settings.InvalidSettingException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** HTTP calls to workers, each bounded in time and size. Thread-safe. */
public final class EngineClient implements AutoCloseable {
    /** The variable that holds the key of engines started with {@code --api-key}. */
    public static final String API_KEY_VARIABLE = "WARMPATH_WORKER_API_KEY";

    static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final int THREADS = 2;
    private static final int MAX_BODY_BYTES = 32 << 20;

    /** A worker's whole answer. */
    @SuppressWarnings("ArrayRecordComponent") // read once, never compared
    public record Answer(int status, byte[] body, boolean allowsAnyOrigin) {
        boolean needsKey() {
            return status == 401 || status == 403;
        }

        byte[] okBody() throws IOException {
            if (status != 200) {
                throw new IOException("it answered with status " + status);
            }
            return body;
        }
    }

    static {
        // Engines close a connection that has been idle for 5 s, and would lose a request that is sent just then.
        System.getProperties().putIfAbsent("jdk.httpclient.keepalive.timeout", "4");
    }

    private final ExecutorService threads = Executors.newFixedThreadPool(THREADS, Threads.named("engine-http"));
    private final HttpClient http;
    private final String scheme;
    private final String apiKey;

    /** A null context means plain HTTP. */
    public EngineClient(Map<String, String> environment, @Nullable SSLContext tls) {
        HttpClient.Builder builder = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .executor(threads);
        http = (tls == null ? builder : builder.sslContext(tls)).build();
        scheme = tls == null ? "http://" : "https://";
        apiKey = environment.getOrDefault(API_KEY_VARIABLE, "").strip();
        // The JDK would quote an illegal header value in its exception.
        if (!apiKey.matches("\\p{Print}*")) {
            throw new InvalidSettingException(API_KEY_VARIABLE + " holds characters that are not printable ASCII");
        }
    }

    /** Whether the workers would let in a request that has this header. */
    public boolean admits(@Nullable String authorization) {
        return apiKey.isEmpty()
                || (authorization != null
                        && MessageDigest.isEqual(authorization.getBytes(UTF_8), ("Bearer " + apiKey).getBytes(UTF_8)));
    }

    CompletableFuture<Answer> get(String address, String path) {
        // Engines say whether they allow other origins only to a request that has one.
        return send(
                request(address, path)
                        .header("origin", "http://warmpath.invalid")
                        .build(),
                TIMEOUT);
    }

    CompletableFuture<Answer> post(String address, String path, ByteBuffer json) {
        return send(
                request(address, path)
                        .header("content-type", "application/json")
                        .POST(HttpRequest.BodyPublishers.ofByteArray(
                                json.array(), json.arrayOffset() + json.position(), json.remaining()))
                        .build(),
                TIMEOUT);
    }

    /** Posts a client's request, with the given headers alone and so without our key. Cancelling the answer hangs up. */
    public CompletableFuture<Answer> relay(
            String address, String path, List<Map.Entry<String, String>> headers, Upload body, Duration timeout) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(scheme + address + path));
        headers.forEach(header -> request.header(header.getKey(), header.getValue()));
        return send(request.POST(body.publisher()).build(), timeout);
    }

    private HttpRequest.Builder request(String address, String path) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(scheme + address + path));
        return apiKey.isEmpty() ? request : request.header("authorization", "Bearer " + apiKey);
    }

    /** The client's own timeout ends at the headers, so this one covers the body too. */
    @SuppressWarnings("FutureReturnValueIgnored") // the outcome is passed on through the answer
    private CompletableFuture<Answer> send(HttpRequest request, Duration timeout) {
        CompletableFuture<Answer> answer =
                new CompletableFuture<Answer>().orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS);
        CompletableFuture<?> exchange = http.sendAsync(request, head -> boundedBody(head, answer));
        exchange.exceptionally(failure -> {
            answer.completeExceptionally(failure);
            return null;
        });
        answer.exceptionally(failure -> {
            exchange.cancel(true);
            return null;
        });
        return answer;
    }

    /**
     * Gathers a body into {@code answer}, up to a limit. It completes the answer itself, because the client's future
     * would hop to the common pool, which on two cores starts a thread for each task.
     */
    private static HttpResponse.BodySubscriber<Void> boundedBody(
            HttpResponse.ResponseInfo head, CompletableFuture<Answer> answer) {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        return HttpResponse.BodySubscribers.ofByteArrayConsumer(chunk -> {
            if (chunk.isEmpty()) {
                answer.complete(new Answer(
                        head.statusCode(),
                        body.toByteArray(),
                        head.headers().allValues("access-control-allow-origin").contains("*")));
            } else if (body.size() + chunk.get().length > MAX_BODY_BYTES) {
                answer.completeExceptionally(new IOException("its answer is over " + (MAX_BODY_BYTES >> 20) + " MiB"));
            } else {
                body.writeBytes(chunk.get());
            }
        });
    }

    public static boolean timedOut(Throwable failure) {
        return unwrapped(failure) instanceof TimeoutException;
    }

    /** Whether nothing listens there, as opposed to a silence whose cause may be on our side. */
    public static boolean wasRefused(Throwable failure) {
        return unwrapped(failure) instanceof ConnectException;
    }

    static String describe(Throwable failure) {
        Throwable cause = unwrapped(failure);
        if (cause instanceof ConnectException) {
            return "no connection could be made";
        }
        return cause instanceof TimeoutException
                ? "no answer came in " + TIMEOUT.toSeconds() + " s"
                : Objects.requireNonNullElse(
                        cause.getMessage(), cause.getClass().getSimpleName());
    }

    private static Throwable unwrapped(Throwable failure) {
        Throwable cause = failure.getCause();
        return cause != null && (failure instanceof CompletionException || failure instanceof UncheckedIOException)
                ? unwrapped(cause)
                : failure;
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
