package io.warmpath.server.extproc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.warmpath.api.Reason;
import io.warmpath.engine.KvTransfer;
import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.OutlierDetector;
import io.warmpath.fleet.Worker;
import io.warmpath.reservation.SplitPlacement;
import io.warmpath.router.RoutingDecision;
import io.warmpath.server.engine.EngineClient;
import io.warmpath.server.engine.Upload;
import io.warmpath.server.observe.LegResult;
import io.warmpath.settings.PrefillSettings;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Takes one request from its decision to its decode leg: sends the prefill leg, if it has one, and writes the fields by
 * which the workers find each other. Its stream serialises all calls.
 *
 * <p>vLLM's decode leg leaves when the prefill has been answered. SGLang's leaves as soon as the prefill leg has been sent,
 * and that stays open until the KV state has moved.
 */
final class PrefillExchange {
    /** For a prefill worker to take a body, where the decode leg waits for that. */
    private static final Duration LONGEST_UPLOAD = Duration.ofSeconds(5);

    /** The request's half of the stream. */
    interface Gateway {
        /** The request will stay with us for longer than a decision takes. */
        void hold();

        /** Sends the request on, with a new body unless that is null. */
        void forward(@Nullable List<ByteBuffer> body);

        /** Answers in a worker's place, even if the request has been sent on. */
        void refuse(Reason why, LocalReply reply);
    }

    private final ProcessorContext context;
    private final PrefillSettings settings;
    private final String path;
    private final String model;
    private final @Nullable SplitPlacement placement;
    private final @Nullable KvTransfer transfer;
    private final Gateway gateway;
    private final Executor onStream;

    private LegHeaders headers;

    /** Null once the decode leg has left. */
    private @Nullable TransferBody body;

    private @Nullable CompletableFuture<EngineClient.Answer> openLeg;
    private boolean closed;

    PrefillExchange(
            ProcessorContext context,
            PrefillSettings settings,
            String target,
            LegHeaders headers,
            RoutingDecision decision,
            Gateway gateway,
            Executor onStream) {
        this.context = context;
        this.settings = settings;
        this.path = target.replaceFirst("\\?.*", "");
        this.headers = headers;
        this.model = decision.baseModel();
        this.placement = (SplitPlacement) decision.placement();
        this.transfer = placement == null
                ? null
                : placement.decodeWorker().profile().engine().kvTransfer();
        this.gateway = gateway;
        this.onStream = onStream;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the stream handles what its tasks throw
    void start(ByteBuffer bytes) {
        if (bytes.remaining() <= BodyGate.SMALL_BYTES) {
            onRead(TransferBody.read(bytes, transfer));
        } else {
            CompletableFuture<TransferBody> reading =
                    CompletableFuture.supplyAsync(() -> TransferBody.read(bytes, transfer), context.scanner());
            reading.whenComplete((read, fault) -> onStream.execute(() -> onRead(reading.join())));
        }
    }

    private void onRead(TransferBody read) {
        if (closed) {
            return;
        }
        body = read;
        if (read.hasClientsFields()) {
            context.observer().metrics().transferFieldsRemoved();
        }
        if (read.couldHideFields() && anyEngineSplitsApi()) {
            refuse(Reason.UNCHECKABLE);
        } else if (placement == null || placement.prefillWorker() == null || !settings.direct()) {
            forwardUnsplit();
        } else if (transfer == null || !read.splits()) {
            count(LegResult.UNSPLITTABLE);
            placement.doWithoutPrefill();
            forwardUnsplit();
        } else {
            gateway.hold();
            if (context.budget().hasRoomFor(0)) {
                sendPrefillLeg(placement, transfer);
            } else {
                count(LegResult.OVER_BUDGET);
                placement.doWithoutPrefill();
                goOnWithoutPrefill(transfer, Reason.ROUTER_BUSY);
            }
        }
    }

    private boolean anyEngineSplitsApi() {
        return Engines.ALL.stream()
                .map(engine -> engine.kvTransfer())
                .anyMatch(each -> each != null && each.splitsApi(path));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the stream handles what its tasks throw
    private void sendPrefillLeg(SplitPlacement placed, KvTransfer protocol) {
        Worker prefiller = Objects.requireNonNull(placed.prefillWorker());
        TransferBody clients = Objects.requireNonNull(body);
        KvTransfer.Legs legs = protocol.legs(path, Objects.requireNonNull(clients.splicer()), peer(prefiller));
        Map<String, @Nullable String> changes = new LinkedHashMap<>(legs.prefill());
        changes.putAll(pull(true));
        Upload upload = new Upload(clients.leg(changes));
        boolean together = protocol.legsRunTogether();
        CompletableFuture<EngineClient.Answer> leg = context.workers()
                .relay(
                        prefiller.id().address(),
                        path,
                        headers.to(prefiller.id()),
                        upload,
                        together ? settings.timeout() : placed.prefillPatience());
        openLeg = leg;
        if (together) {
            upload.sent
                    .orTimeout(LONGEST_UPLOAD.toSeconds(), TimeUnit.SECONDS)
                    .whenComplete((sent, timeout) -> onStream.execute(() -> {
                        if (timeout != null) {
                            leg.completeExceptionally(timeout);
                        } else if (leg == openLeg && !leg.isDone()) {
                            forward(legs.decode());
                        }
                    }));
        }
        leg.whenComplete((answer, failure) -> {
            upload.sent.complete(false);
            Map<String, String> handover =
                    answer == null || together ? null : protocol.handover(ByteBuffer.wrap(answer.body()));
            LegResult result =
                    answer == null ? resultOf(failure) : resultOf(answer.status(), together || handover != null);
            onStream.execute(() -> {
                if (leg == openLeg) {
                    onLegEnded(placed, protocol, result, answer, handover == null ? legs.decode() : handover);
                }
            });
        });
    }

    private static LegResult resultOf(Throwable failure) {
        return EngineClient.timedOut(failure) ? LegResult.SLOW : LegResult.UNREACHABLE;
    }

    private static LegResult resultOf(int status, boolean handsOver) {
        if (status == 200) {
            return handsOver ? LegResult.OK : LegResult.NO_HANDOVER;
        }
        return status >= 400 && status < 500 && status != 429 ? LegResult.REFUSED : LegResult.ERROR;
    }

    private void onLegEnded(
            SplitPlacement placed,
            KvTransfer protocol,
            LegResult result,
            EngineClient.@Nullable Answer answer,
            Map<String, ? extends @Nullable String> forDecode) {
        openLeg = null;
        count(result);
        switch (result) {
            case OK -> {
                placed.prefillEnded();
                if (body != null) {
                    forward(forDecode);
                }
            }
            case REFUSED -> {
                placed.doWithoutPrefill();
                if (protocol.legsRunTogether() && answer != null) {
                    close();
                    gateway.refuse(
                            Reason.PREFILL_FAILED,
                            LocalReply.refusedByPrefiller(answer.status(), new String(answer.body(), UTF_8)));
                } else {
                    forwardUnsplit();
                }
            }
            default -> {
                placed.prefillFailed(blameFor(result), body != null);
                if (placed.prefillWorker() != null) {
                    sendPrefillLeg(placed, protocol);
                } else {
                    goOnWithoutPrefill(protocol, Reason.PREFILL_FAILED);
                }
            }
        }
    }

    private static OutlierDetector.Failure blameFor(LegResult result) {
        return switch (result) {
            case SLOW -> OutlierDetector.Failure.STALL;
            case UNREACHABLE -> OutlierDetector.Failure.UNREACHABLE;
            default -> OutlierDetector.Failure.ERROR_STATUS;
        };
    }

    private void goOnWithoutPrefill(KvTransfer protocol, Reason otherwise) {
        if (protocol.legsRunTogether()) {
            refuse(otherwise);
        } else {
            forwardUnsplit();
        }
    }

    private void forwardUnsplit() {
        forward(placement == null || placement.prefillWorker() != null ? Map.of() : pull(false));
    }

    private Map<String, String> pull(boolean inPrefillLeg) {
        Worker source = placement == null ? null : placement.prefixSource();
        if (source == null
                || transfer == null
                || !transfer.splitsApi(path)
                || !Objects.requireNonNull(body).splits()) {
            return Map.of();
        }
        Map<String, String> changes = transfer.pull(peer(source), settings.peerPort(), inPrefillLeg);
        if (!changes.isEmpty()) {
            context.observer().metrics().peerPull(model);
        }
        return changes;
    }

    private static KvTransfer.Peer peer(Worker worker) {
        return new KvTransfer.Peer(worker.id().host(), worker.id().rank(), worker.disaggregation());
    }

    private void forward(Map<String, ? extends @Nullable String> changes) {
        TransferBody clients = Objects.requireNonNull(body);
        body = null;
        headers = LegHeaders.NONE;
        gateway.forward(changes.isEmpty() && !clients.hasClientsFields() ? null : clients.leg(changes));
    }

    private void refuse(Reason why) {
        close();
        gateway.refuse(why, LocalReply.of(why));
    }

    private void count(LegResult result) {
        context.observer().metrics().prefillLeg(model, result);
    }

    boolean hasOpenLeg() {
        return openLeg != null;
    }

    /** Hangs up on the prefill worker. Safe to repeat. */
    void close() {
        CompletableFuture<EngineClient.Answer> leg = openLeg;
        closed = true;
        body = null;
        openLeg = null;
        if (leg != null) {
            count(LegResult.CANCELLED);
            leg.cancel(true);
        }
    }
}
