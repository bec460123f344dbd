package io.warmpath.e2e.soak;

import io.warmpath.e2e.harness.Loopback;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Forwards connections to a port, and can lose them all for a while. */
final class CuttableLink implements AutoCloseable {
    private final ServerSocket server = new ServerSocket();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<Socket> open = ConcurrentHashMap.newKeySet();
    private volatile boolean cut;

    CuttableLink(int targetPort) throws IOException {
        server.bind(Loopback.free());
        threads.execute(() -> {
            while (!server.isClosed()) {
                forwardNext(targetPort);
            }
        });
    }

    int port() {
        return server.getLocalPort();
    }

    private void forwardNext(int targetPort) {
        Socket near = new Socket();
        Socket far = new Socket();
        try {
            near = server.accept();
            open.addAll(List.of(near, far));
            if (cut) {
                throw new IOException("the link is cut");
            }
            far.connect(Loopback.at(targetPort));
            copy(near, far);
            copy(far, near);
        } catch (IOException refused) {
            List.of(near, far).forEach(this::drop);
        }
    }

    private void copy(Socket from, Socket to) {
        threads.execute(() -> {
            try {
                from.getInputStream().transferTo(to.getOutputStream());
            } catch (IOException ended) {
                // Either end has gone.
            }
            List.of(from, to).forEach(this::drop);
        });
    }

    private void drop(Socket socket) {
        open.remove(socket);
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void setCut(boolean cut) {
        this.cut = cut;
        if (cut) {
            open.forEach(this::drop);
        }
    }

    @Override
    public void close() throws IOException {
        server.close();
        setCut(true);
        threads.shutdownNow();
    }
}
