package io.warmpath.server.engine;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;

/**
 * Gathers a response's body into an answer, and gives up past a limit. It completes the answer itself, because the
 * client's future would hop to the common pool, which on two cores starts a thread for each task.
 */
final class BoundedBody implements HttpResponse.BodySubscriber<Boolean> {
    private static final int MAX_BYTES = 32 << 20;

    private final int status;
    private final CompletableFuture<EngineClient.Answer> answer;
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    BoundedBody(int status, CompletableFuture<EngineClient.Answer> answer) {
        this.status = status;
        this.answer = answer;
    }

    @Override
    public void onSubscribe(Flow.Subscription subscription) {
        subscription.request(Long.MAX_VALUE);
    }

    @Override
    public void onNext(List<ByteBuffer> chunks) {
        for (ByteBuffer chunk : chunks) {
            if (bytes.size() + chunk.remaining() > MAX_BYTES) {
                answer.completeExceptionally(new IOException("its answer is over " + (MAX_BYTES >> 20) + " MiB"));
                return;
            }
            byte[] copy = new byte[chunk.remaining()];
            chunk.get(copy);
            bytes.writeBytes(copy);
        }
    }

    @Override
    public void onError(Throwable failure) {
        ended.completeExceptionally(failure);
    }

    @Override
    public void onComplete() {
        ended.complete(true);
        answer.complete(new EngineClient.Answer(status, bytes.toByteArray()));
    }

    @Override
    public CompletionStage<Boolean> getBody() {
        return ended;
    }
}
