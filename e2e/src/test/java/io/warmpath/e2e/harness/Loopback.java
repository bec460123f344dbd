package io.warmpath.e2e.harness;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.concurrent.atomic.AtomicLong;

/** Hands out free loopback ports. */
public final class Loopback {
    // Below the ephemeral range, so that no outgoing connection takes a port before its server starts or restarts.
    private static final int FIRST_PORT = 20_000;
    private static final int FORKS = Integer.getInteger("warmpath.forks", 1);
    // A port looks free until its server starts, so each fork has a range of its own.
    private static final int PORTS = 12_000 / FORKS;
    private static final int FIRST_OWN_PORT = FIRST_PORT + PORTS * (Integer.getInteger("warmpath.fork", 1) - 1);
    private static final AtomicLong NEXT =
            new AtomicLong(ProcessHandle.current().pid() * 997);

    private Loopback() {}

    public static InetSocketAddress free() throws IOException {
        for (int tried = 0; tried < PORTS; tried++) {
            InetSocketAddress address = at(FIRST_OWN_PORT + (int) (NEXT.getAndIncrement() % PORTS));
            try (ServerSocket socket = new ServerSocket()) {
                socket.bind(address);
                return address;
            } catch (BindException taken) {
                // Try the next.
            }
        }
        throw new IOException("no loopback port is free");
    }

    public static InetSocketAddress at(int port) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }

    public static String name(InetSocketAddress address) {
        return address.getAddress().getHostAddress() + ":" + address.getPort();
    }
}
