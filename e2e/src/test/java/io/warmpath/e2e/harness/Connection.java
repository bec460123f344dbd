package io.warmpath.e2e.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.Socket;

/** A client's socket, for requests that an HTTP library would tidy up, finish or read to the end. */
public final class Connection implements AutoCloseable {
    private final Socket socket = new Socket();
    private final InputStream in;
    private String head;

    Connection(InetSocketAddress address) throws IOException {
        socket.connect(address);
        socket.setTcpNoDelay(true);
        socket.setSoTimeout((int) Eventually.PATIENCE.toMillis());
        in = new BufferedInputStream(socket.getInputStream());
    }

    public Connection write(String text) throws IOException {
        return write(text.getBytes(UTF_8));
    }

    public Connection write(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
        return this;
    }

    public int status() throws IOException {
        return Integer.parseInt(head().substring("HTTP/1.1 ".length(), "HTTP/1.1 200".length()));
    }

    /** Null if absent. */
    public String header(String name) throws IOException {
        return head().lines()
                .filter(line -> line.startsWith(name + ": "))
                .map(line -> line.substring(name.length() + 2))
                .findFirst()
                .orElse(null);
    }

    public String worker() throws IOException {
        return header(Workers.NAME_HEADER);
    }

    /** Reads the response until this ASCII text has come. */
    public void awaitText(String text) throws IOException {
        head();
        readThrough(text);
    }

    /** The next piece of a chunked response, which is empty at its end. */
    public String nextChunk() throws IOException {
        head();
        byte[] chunk = in.readNBytes(Integer.parseInt(readThrough("\r\n").strip(), 16));
        readThrough("\r\n");
        return new String(chunk, UTF_8);
    }

    /** A whole response's ASCII body, with or without a stated length. */
    public String body() throws IOException {
        String length = header("content-length");
        if (length != null) {
            return new String(in.readNBytes(Integer.parseInt(length)), UTF_8);
        }
        StringBuilder body = new StringBuilder();
        for (String chunk = nextChunk(); !chunk.isEmpty(); chunk = nextChunk()) {
            body.append(chunk);
        }
        return body.toString();
    }

    /** Reads to the proper end of a chunked response. */
    public void awaitEnd() throws IOException {
        awaitText("\r\n0\r\n\r\n");
    }

    /** Whatever comes until the connection ends. */
    public String rest() throws IOException {
        head();
        return new String(in.readAllBytes(), UTF_8);
    }

    /** The same, from the start of a response that may never come. */
    public String everything() throws IOException {
        return new String(in.readAllBytes(), UTF_8);
    }

    private String head() throws IOException {
        if (head == null) {
            head = readThrough("\r\n\r\n");
        }
        return head;
    }

    private String readThrough(String end) throws IOException {
        StringBuilder text = new StringBuilder();
        while (text.indexOf(end, text.length() - end.length()) < 0) {
            int next = in.read();
            if (next < 0) {
                throw new EOFException("the connection ended before '" + end + "', after: " + text);
            }
            text.append((char) next);
        }
        return text.toString();
    }

    /** Leaves with a TCP reset, as a crashed client does. */
    public void abort() throws IOException {
        socket.setSoLinger(true, 0);
        close();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
