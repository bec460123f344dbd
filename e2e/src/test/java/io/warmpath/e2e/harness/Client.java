package io.warmpath.e2e.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;

/** An HTTP/1.1 client of one address. Headers are given as name, value, name, value. */
public final class Client {
    public static final String CHAT = "/v1/chat/completions";

    /** Warmpath watches every response from here, and only a sample of chats. */
    public static final String RESPONSES = "/v1/responses";

    /** Warmpath cannot read requests to here, and watches none of their responses. */
    public static final String UNKNOWN_API = "/v1/unheard/of";

    private static final HttpClient HTTP = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    private final InetSocketAddress address;
    private final Queue<Connection> connections = new ConcurrentLinkedQueue<>();

    public Client(InetSocketAddress address) {
        this.address = address;
    }

    public InetSocketAddress address() {
        return address;
    }

    public Reply get(String path, String... headers) throws IOException, InterruptedException {
        return send(request(path, headers).GET());
    }

    public Reply chat(String body, String... headers) throws IOException, InterruptedException {
        return post(CHAT, body.getBytes(UTF_8), headers);
    }

    public Reply post(String path, String body, String... headers) throws IOException, InterruptedException {
        return post(path, body.getBytes(UTF_8), headers);
    }

    public Reply post(String path, byte[] body, String... headers) throws IOException, InterruptedException {
        return send(request(path, headers).POST(HttpRequest.BodyPublishers.ofByteArray(body)));
    }

    /** Sends no content-length. */
    public Reply postChunked(String path, byte[] body) throws IOException, InterruptedException {
        return send(request(path).POST(HttpRequest.BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(body))));
    }

    public CompletableFuture<Reply> postAsync(String path, String body, String... headers) {
        return HTTP.sendAsync(
                        request(path, headers)
                                .POST(HttpRequest.BodyPublishers.ofString(body))
                                .build(),
                        HttpResponse.BodyHandlers.ofByteArray())
                .thenApply(Reply::new);
    }

    /** Sends a whole request, and leaves its response to be read piece by piece, or not at all. */
    public Connection open(String path, String body) throws IOException {
        return startUpload(path, body.getBytes(UTF_8).length).write(body);
    }

    /** Sends only the headers of a request. */
    public Connection startUpload(String path, int contentLength) throws IOException {
        return connect()
                .write("POST " + path + " HTTP/1.1\r\nhost: test\r\ncontent-type: application/json\r\ncontent-length: "
                        + contentLength + "\r\n\r\n");
    }

    /** Sends only the headers of a request that does not state its length, and the length of its first chunk. */
    public Connection startChunkedUpload(String path, int chunkLength) throws IOException {
        return connect()
                .write("POST " + path + " HTTP/1.1\r\nhost: test\r\ntransfer-encoding: chunked\r\n\r\n"
                        + Integer.toHexString(chunkLength) + "\r\n");
    }

    public Connection connect() throws IOException {
        Connection connection = new Connection(address);
        connections.add(connection);
        return connection;
    }

    /** Closes every {@link Connection} made so far. */
    public void hangUp() throws IOException {
        while (!connections.isEmpty()) {
            connections.remove().close();
        }
    }

    private HttpRequest.Builder request(String path, String... headers) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://" + Loopback.name(address) + path))
                .timeout(Eventually.PATIENCE)
                .header("content-type", "application/json");
        for (int i = 0; i < headers.length; i += 2) {
            if (headers[i].equals("content-type")) {
                request.setHeader(headers[i], headers[i + 1]);
            } else {
                request.header(headers[i], headers[i + 1]);
            }
        }
        return request;
    }

    private static Reply send(HttpRequest.Builder request) throws IOException, InterruptedException {
        return new Reply(HTTP.send(request.build(), HttpResponse.BodyHandlers.ofByteArray()));
    }
}
