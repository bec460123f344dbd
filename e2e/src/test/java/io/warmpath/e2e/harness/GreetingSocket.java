package io.warmpath.e2e.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Writer;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** A WebSocket server that sends each client one message. */
public final class GreetingSocket implements AutoCloseable {
    private final ServerSocket server = new ServerSocket();

    public GreetingSocket() throws IOException {
        server.bind(Loopback.free());
        Thread thread = new Thread(this::serve);
        thread.setDaemon(true);
        thread.start();
    }

    public InetSocketAddress address() {
        return (InetSocketAddress) server.getLocalSocketAddress();
    }

    private void serve() {
        while (!server.isClosed()) {
            try (Socket client = server.accept()) {
                BufferedReader in = new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8));
                String key = "";
                for (String line = in.readLine(); line != null && !line.isEmpty(); line = in.readLine()) {
                    key = line.toLowerCase(Locale.ROOT).startsWith("sec-websocket-key: ") ? line.substring(19) : key;
                }
                String accept = Base64.getEncoder()
                        .encodeToString(MessageDigest.getInstance("SHA-1")
                                .digest((key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").getBytes(UTF_8)));
                client.getOutputStream()
                        .write(("HTTP/1.1 101 Switching Protocols\r\nupgrade: websocket\r\nconnection: upgrade\r\n"
                                        + "sec-websocket-accept: " + accept + "\r\n\r\n")
                                .getBytes(UTF_8));
                client.getOutputStream().write(new byte[] {(byte) 0x81, 2, 'h', 'i'});
                in.transferTo(Writer.nullWriter());
            } catch (IOException | GeneralSecurityException e) {
                // The client, or the test, has ended.
            }
        }
    }

    /** Connects as a client, and returns the message. */
    public static String greetingFrom(URI url) throws Exception {
        CompletableFuture<String> greeting = new CompletableFuture<>();
        WebSocket socket = HttpClient.newHttpClient()
                .newWebSocketBuilder()
                .buildAsync(url, new WebSocket.Listener() {
                    @Override
                    public CompletionStage<?> onText(WebSocket from, CharSequence text, boolean last) {
                        greeting.complete(text.toString());
                        return null;
                    }
                })
                .get();
        try {
            return greeting.get();
        } finally {
            socket.abort();
        }
    }

    @Override
    public void close() throws IOException {
        server.close();
    }
}
