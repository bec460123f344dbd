package io.warmpath.e2e.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Looks like vLLM to those who poll it, and otherwise answers with the request as it arrived. It also takes WebSockets.
 * The header {@code x-delay-ms} makes it slow, and {@code x-fail-once} fails the first request that has its value.
 */
public final class EchoWorker implements AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Set<String> FAILED = ConcurrentHashMap.newKeySet();
    private static final Pattern MODEL = Pattern.compile("\"model\":\"([^\"]*)\"|[?&]model=([^&]*)");

    private static final String METRICS = """
            vllm:num_requests_running{engine="0"} 0.0
            vllm:num_requests_waiting{engine="0"} 0.0
            vllm:kv_cache_usage_perc{engine="0"} 0.0
            vllm:cache_config_info{block_size="16",engine="0",num_gpu_blocks="32768"} 1.0
            """;

    private final ServerSocket server = new ServerSocket();
    private final Set<Socket> clients = ConcurrentHashMap.newKeySet();
    private final Queue<String> directBodies = new ConcurrentLinkedQueue<>();
    private final String model;

    public EchoWorker(String model) throws IOException {
        this(model, Loopback.free());
    }

    public EchoWorker(String model, InetSocketAddress address) throws IOException {
        this.model = model;
        server.bind(address);
        inBackground(() -> {
            while (true) {
                Socket client = server.accept();
                clients.add(client);
                inBackground(() -> serve(client));
            }
        });
    }

    public InetSocketAddress address() {
        return (InetSocketAddress) server.getLocalSocketAddress();
    }

    public String name() {
        return Loopback.name(address());
    }

    /** Of the requests that came past the gateway. */
    public List<String> directBodies() {
        return List.copyOf(directBodies);
    }

    /** A configuration for these. */
    public static String settings(List<EchoWorker> workers) {
        return "workers: " + list(workers) + "\n";
    }

    public static String list(List<EchoWorker> workers) {
        return workers.stream()
                .map(worker -> "{address: '%s', kv_events: none, tokenizer: '%s', template: '%s'}"
                        .formatted(worker.name(), Workers.tokenizer(), Workers.template("strict")))
                .collect(joining(", ", "[", "]"));
    }

    public static List<String> names(List<EchoWorker> workers) {
        return workers.stream().map(EchoWorker::name).toList();
    }

    /** Opens a WebSocket, sends a message, and returns the name of the worker that echoed it. */
    public static String echoOverWebSocket(Client client, String path, String host) throws IOException {
        try (Connection socket = client.connect()) {
            socket.write(
                    "GET " + path + " HTTP/1.1\r\nhost: " + host
                            + "\r\nconnection: upgrade\r\nupgrade: websocket\r\nsec-websocket-version: 13\r\nsec-websocket-key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n");
            assertThat(socket.status()).isEqualTo(101);
            socket.write("a frame").awaitText("a frame");
            return socket.worker();
        }
    }

    private static void inBackground(Eventually.Check work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (Exception closed) {
                // The client, or the test, has ended.
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    private void serve(Socket client) throws Exception {
        try (client) {
            client.setTcpNoDelay(true);
            InputStream in = new BufferedInputStream(client.getInputStream());
            while (true) {
                String[] start = line(in).split(" ", -1);
                Map<String, String> headers = new TreeMap<>();
                for (String line = line(in); !line.isEmpty(); line = line(in)) {
                    headers.merge(
                            line.substring(0, line.indexOf(':')).toLowerCase(Locale.ROOT),
                            line.substring(line.indexOf(':') + 1).strip(),
                            (first, second) -> first + "," + second);
                }
                if ("websocket".equals(headers.get("upgrade")) && serves(start[1])) {
                    client.getOutputStream()
                            .write((head(101) + "connection: upgrade\r\nupgrade: websocket\r\n\r\n").getBytes(UTF_8));
                    in.transferTo(client.getOutputStream());
                    return;
                }
                client.getOutputStream()
                        .write(answer(start[0], start[1], headers, body(in, headers))
                                .getBytes(UTF_8));
            }
        } finally {
            clients.remove(client);
        }
    }

    private String answer(String method, String target, Map<String, String> headers, byte[] body)
            throws InterruptedException {
        Thread.sleep(Long.parseLong(headers.getOrDefault("x-delay-ms", "0")));
        String text = new String(body, UTF_8);
        if (headers.containsKey("x-fail-once") && FAILED.add(headers.get("x-fail-once"))) {
            return response(503, "{}");
        } else if (!serves(target + " " + text)) {
            return response(404, "{}");
        } else if (target.equals("/metrics")) {
            return response(200, METRICS);
        } else if (target.equals("/v1/models")) {
            return response(
                    200,
                    "{\"data\":[{\"id\":\"" + model
                            + "\",\"owned_by\":\"vllm\",\"max_model_len\":1000000,\"root\":\"/models/chat\"}]}");
        } else if (!headers.containsKey("x-forwarded-proto") && !target.equals("/health")) {
            directBodies.add(text);
            return target.endsWith("/render") || target.equals("/tokenize")
                    ? response(200, "{\"token_ids\":[1,2,3],\"tokens\":[1,2,3]}")
                    : response(404, "{}");
        }
        ObjectNode echo = JSON.createObjectNode()
                .put("id", "resp_" + address().getPort())
                .put("object", "response")
                .put("method", method)
                .put("target", target)
                .put("length", body.length)
                .put("body", text.length() < 10_000 ? text : "hash " + text.hashCode());
        return response(200, echo.set("headers", JSON.valueToTree(headers)).toString());
    }

    private boolean serves(String request) {
        Matcher named = MODEL.matcher(request);
        return model == null
                || !named.find()
                || model.equals((named.group(1) != null ? named.group(1) : named.group(2)).strip());
    }

    private String response(int status, String body) {
        return head(status) + "content-type: application/json\r\ncontent-length: " + body.getBytes(UTF_8).length
                + "\r\n\r\n" + body;
    }

    private String head(int status) {
        return "HTTP/1.1 " + status + " X\r\n" + Workers.NAME_HEADER + ": " + name() + "\r\n";
    }

    private static byte[] body(InputStream in, Map<String, String> headers) throws IOException {
        if (!headers.containsKey("transfer-encoding")) {
            return in.readNBytes(Integer.parseInt(headers.getOrDefault("content-length", "0")));
        }
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        for (int size = -1; size != 0; line(in)) {
            size = Integer.parseInt(line(in), 16);
            body.write(in.readNBytes(size));
        }
        return body.toByteArray();
    }

    private static String line(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException();
            }
            line.append((char) next);
        }
        return line.toString().strip();
    }

    @Override
    public void close() throws IOException {
        server.close();
        for (Socket client : clients) {
            client.close();
        }
    }
}
