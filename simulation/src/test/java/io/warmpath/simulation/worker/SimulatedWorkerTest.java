package io.warmpath.simulation.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.warmpath.prompt.PromptEncoder;
import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.engine.Timing;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.msgpack.core.MessagePack;
import org.zeromq.SocketType;
import org.zeromq.ZContext;
import org.zeromq.ZMQ;
import org.zeromq.ZMsg;

@Timeout(60)
class SimulatedWorkerTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final EngineSpec SMALL = EngineSpec.DEFAULT.withCache(4, 32).withTiming(Timing.INSTANT);
    private static final String HELLO = "{'role':'user','content':'Hello'}";
    private static WorkerOptions options;

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private SimulatedWorker worker;

    @BeforeAll
    static void loadTokenizer() throws IOException {
        options = WorkerOptions.of("m", PromptEncoder.load(Assets.tokenizer("smollm2"), null))
                .withEngine(SMALL);
    }

    @AfterEach
    void stop() {
        worker.close();
    }

    @Test
    void aSecondTurnHitsTheFirstTurnAndItsReply() throws Exception {
        worker = SimulatedWorker.start(options);
        HttpResponse<String> response = post("/v1/chat/completions", "{'max_tokens':8,'messages':[" + HELLO + "]}");
        JsonNode first = JSON.readTree(response.body());
        JsonNode reply = first.at("/choices/0/message");
        JsonNode second = json("/v1/chat/completions", "{'messages':[" + HELLO + "," + reply + "," + HELLO + "]}");

        assertThat(response.headers().firstValue(SimulatedWorker.NAME_HEADER)).contains(worker.name());
        assertThat(reply.path("content").asText()).isEqualTo(" This reply comes from a simulated worker.");
        assertThat(first.at("/usage/prompt_tokens").asInt()).isEqualTo(31);
        assertThat(second.at("/usage/prompt_tokens_details/cached_tokens").asInt())
                .isEqualTo(36);
        assertThat(get("/metrics"))
                .contains("vllm:prefix_cache_hits_total{engine=\"0\",model_name=\"m\"} 36.0\n")
                .contains("block_size=\"4\"", "num_gpu_blocks=\"32\"");
    }

    @Test
    void streamsATokenAtATimeThenUsage() throws Exception {
        worker = SimulatedWorker.start(options);
        String request = "{'prompt':[1,2,3],'max_tokens':2,'stream':true,'stream_options':{'include_usage':true}}";
        List<String> events = post("/v1/completions", request)
                .body()
                .lines()
                .filter(line -> !line.isEmpty())
                .toList();

        assertThat(events).hasSize(4).endsWith("data: [DONE]");
        assertThat(events.get(0)).contains("\"finish_reason\":null,\"text\":\" This\"");
        assertThat(events.get(1)).contains("\"finish_reason\":\"length\",\"text\":\" reply\"");
        assertThat(events.get(2)).contains("\"prompt_tokens\":3,\"total_tokens\":5,\"completion_tokens\":2");
    }

    @Test
    void sendsHeadersBeforePrefill() throws Exception {
        Timing stalled = new Timing(Duration.ofHours(1).toNanos(), 0, 0, 0);
        worker = SimulatedWorker.start(options.withEngine(SMALL.withTiming(stalled)));

        HttpResponse<InputStream> response =
                http.send(request("/v1/completions", "{'prompt':'a','stream':true}"), BodyHandlers.ofInputStream());

        assertThat(response.statusCode()).isEqualTo(200);
        assertThat(worker.stats().generatedTokens()).isZero();
    }

    @Test
    void cancelsAStreamWhoseClientLeft() throws Exception {
        worker = SimulatedWorker.start(options.withEngine(EngineSpec.DEFAULT));
        HttpRequest request = request("/v1/completions", "{'prompt':'a','stream':true,'max_tokens':60000}");
        try (InputStream body = http.send(request, BodyHandlers.ofInputStream()).body()) {
            assertThat(new String(body.readNBytes(5), UTF_8)).isEqualTo("data:");
        }
        while (worker.stats().running() > 0) {
            Thread.sleep(10);
        }

        assertThat(worker.stats().kvUsage()).isZero();
    }

    @Test
    void describesItselfAndTokenizes() throws Exception {
        worker = SimulatedWorker.start(options.withRoot("/models/m"));
        String chat = "{'messages':[" + HELLO + "]}";

        assertThat(get("/health")).isEmpty();
        assertThat(get("/v1/models")).contains("\"id\":\"m\"", "\"root\":\"/models/m\"", "\"max_model_len\":128");
        assertThat(json("/tokenize", chat).path("tokens"))
                .hasSize(31)
                .isEqualTo(json("/v1/chat/completions/render", chat).path("token_ids"));
        assertThat(json("/v1/completions/render", "{'prompt':[7,8]}").at("/0/token_ids"))
                .hasToString("[7,8]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {'prompt':                         | 400 | not valid JSON
            {'prompt':''}                      | 400 | cannot be empty
            {'prompt':'a','max_tokens':0}      | 400 | at least 1
            {'prompt':'a','max_tokens':128}    | 400 | maximum context length is 128
            {'prompt':'a','model':'other'}     | 404 | `other` does not exist
            """)
    void refusesInVllmsShape(String body, int status, String message) throws Exception {
        worker = SimulatedWorker.start(options);
        HttpResponse<String> response = post("/v1/completions", body);
        JsonNode error = JSON.readTree(response.body()).path("error");

        assertThat(response.statusCode()).isEqualTo(status);
        assertThat(error.path("code").asInt()).isEqualTo(status);
        assertThat(error.path("message").asText()).contains(message);
    }

    @ParameterizedTest
    @CsvSource({"MAP, /type, /token_ids, /extra_keys", "ARRAY, /0, /3, /8"})
    void replaysEventsFromTheSequenceAskedFor(EventEncoding encoding, String type, String tokens, String extraKeys)
            throws Exception {
        worker = SimulatedWorker.start(new WorkerOptions(
                options.model(),
                options.root(),
                options.encoder(),
                options.engine(),
                encoding,
                options.address(),
                0,
                0));
        post("/v1/completions", "{'prompt':[1,2,3,4,5],'max_tokens':1}");
        post("/v1/completions", "{'prompt':[5,6,7,8,9],'max_tokens':2,'cache_salt':'s'}");

        try (ZContext context = new ZContext()) {
            ZMQ.Socket dealer = context.createSocket(SocketType.DEALER);
            dealer.setReceiveTimeOut(30_000);
            connect(dealer, worker.replayPort());
            dealer.sendMore("");
            dealer.send(ByteBuffer.allocate(8).putLong(1).array());
            ZMsg batch = ZMsg.recvMsg(dealer);
            JsonNode event = firstEvent(batch);

            assertThat(sequence(batch)).isEqualTo(1);
            assertThat(event.at(type).asText()).isEqualTo("BlockStored");
            assertThat(event.at(tokens)).hasToString("[5,6,7,8]");
            assertThat(event.at(extraKeys)).hasToString("[[\"s\"]]");
            assertThat(sequence(ZMsg.recvMsg(dealer))).isEqualTo(-1);
        }
    }

    @Test
    void publishesLiveAfterARestartOnTheSamePorts() throws Exception {
        worker = SimulatedWorker.start(options);
        WorkerOptions again = options.withPorts(worker.address(), worker.eventPort(), worker.replayPort());
        worker.close();
        worker = SimulatedWorker.start(again);

        try (ZContext context = new ZContext()) {
            ZMQ.Socket subscriber = context.createSocket(SocketType.SUB);
            subscriber.subscribe("kv");
            subscriber.setReceiveTimeOut(50);
            connect(subscriber, again.eventPort());
            // Batches published before the subscription arrives are lost, so keep making them.
            ZMsg batch = null;
            for (int token = 0; batch == null; token++) {
                post("/v1/completions", "{'prompt':[" + token + ",2,3,4,5],'max_tokens':1}");
                batch = ZMsg.recvMsg(subscriber);
            }

            assertThat(firstEvent(batch).path("medium").asText()).isEqualTo("GPU");
        }
    }

    /** JeroMQ sometimes never starts reading a new connection, and dials again only when the handshake times out. */
    private static void connect(ZMQ.Socket socket, int port) {
        socket.setHandshakeIvl(750);
        socket.connect("tcp://127.0.0.1:" + port);
    }

    private static long sequence(ZMsg message) {
        return ByteBuffer.wrap(List.copyOf(message).get(message.size() - 2).getData())
                .getLong();
    }

    private static JsonNode firstEvent(ZMsg message) throws IOException {
        byte[] payload = message.getLast().getData();
        return JSON.readTree(
                        MessagePack.newDefaultUnpacker(payload).unpackValue().toJson())
                .at("/1/0");
    }

    private HttpRequest request(String path, String singleQuotedJson) {
        return HttpRequest.newBuilder(URI.create("http://" + worker.name() + path))
                .POST(HttpRequest.BodyPublishers.ofString(singleQuotedJson.replace('\'', '"')))
                .build();
    }

    private HttpResponse<String> post(String path, String body) throws Exception {
        return http.send(request(path, body), BodyHandlers.ofString());
    }

    private JsonNode json(String path, String body) throws Exception {
        return JSON.readTree(post(path, body).body());
    }

    private String get(String path) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://" + worker.name() + path))
                .build();
        HttpResponse<String> response = http.send(request, BodyHandlers.ofString());
        assertThat(response.statusCode()).isEqualTo(200);
        return response.body();
    }
}
