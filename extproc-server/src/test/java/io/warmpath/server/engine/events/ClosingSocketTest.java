package io.warmpath.server.engine.events;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.prompt.PromptEncoder;
import io.warmpath.simulation.worker.SimulatedWorker;
import io.warmpath.simulation.worker.WorkerOptions;
import io.warmpath.testing.Assets;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.Channel;
import java.nio.channels.ClosedChannelException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.zeromq.ZMQ;
import zmq.Command;
import zmq.Mailbox;
import zmq.ZError;

/** Holds JeroMQ's thread between queueing a closing socket's last command and signalling it. */
@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ClosingSocketTest {
    enum Side {
        PUBLISHER,
        SUBSCRIBER
    }

    @ParameterizedTest
    @EnumSource
    void aSignalThatComesTooLateIsNotReported(Side side) throws Exception {
        assertThat(errorsOfClosing(side, () -> {})).doesNotContain("Exception");
    }

    @ParameterizedTest
    @EnumSource
    void anyOtherFailureIs(Side side) throws Exception {
        String errors = errorsOfClosing(side, () -> {
            throw new IllegalStateException("unforeseen");
        });

        assertThat(errors).contains("unforeseen", "at zmq.");
    }

    private static String errorsOfClosing(Side side, Runnable beforeSignal) throws Exception {
        PrintStream original = System.err;
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        System.setErr(new PrintStream(errors, true, UTF_8));
        try {
            AtomicBoolean held = side == Side.PUBLISHER ? closePublisher(beforeSignal) : closeSubscriber(beforeSignal);
            assertThat(held).as("the signal was held back").isTrue();
        } finally {
            System.setErr(original);
        }
        return errors.toString(UTF_8);
    }

    private static AtomicBoolean closePublisher(Runnable beforeSignal) throws Exception {
        WorkerOptions options = WorkerOptions.of("chat", PromptEncoder.load(Assets.tokenizer("smollm2"), null));
        try (SimulatedWorker worker = SimulatedWorker.start(options)) {
            return holdLastSignal((ZMQ.Socket) read(read(worker, "events"), "live"), beforeSignal);
        }
    }

    private static AtomicBoolean closeSubscriber(Runnable beforeSignal) throws Exception {
        try (KvEventService service = new KvEventService();
                ZmqConnection link =
                        ZmqConnection.subscriber(((Subscription.Shared) read(service, "shared")).context(), () -> {})) {
            link.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            return holdLastSignal((ZMQ.Socket) read(link, "socket"), beforeSignal);
        }
    }

    /** For a socket whose only child is its listener, so that the first acknowledgement is the last. */
    @SuppressWarnings("unchecked")
    private static AtomicBoolean holdLastSignal(ZMQ.Socket socket, Runnable beforeSignal) throws Exception {
        Mailbox mailbox = (Mailbox) read(socket.base(), "mailbox");
        Channel signal = (Channel) read(read(mailbox, "signaler"), "w");
        Field type = field(Command.class, "type");
        AtomicBoolean held = new AtomicBoolean();
        Queue<Command> holding = new ConcurrentLinkedDeque<>() {
            @Override
            public void addLast(Command command) {
                if (!isAcknowledgement(type, command) || held.getAndSet(true)) {
                    super.addLast(command);
                    return;
                }
                // In the wild, the signal of an earlier command wakes the reader.
                try {
                    mailbox.send(command);
                } catch (ZError.IOException e) {
                    // This signal can come too late as well, if the reader was already awake.
                    assertThat(e).hasCauseInstanceOf(ClosedChannelException.class);
                }
                while (signal.isOpen()) {
                    LockSupport.parkNanos(1_000_000);
                }
                beforeSignal.run();
            }
        };
        // Lets the socket take the commands that binding sent it.
        Queue<Command> original = (Queue<Command>) read(mailbox, "cpipe");
        socket.getEvents();
        assertThat(original).isEmpty();
        field(Mailbox.class, "cpipe").set(mailbox, holding);
        return held;
    }

    private static boolean isAcknowledgement(Field type, Command command) {
        try {
            return type.get(command).toString().equals("TERM_ACK");
        } catch (IllegalAccessException e) {
            throw new LinkageError("JeroMQ has changed", e);
        }
    }

    private static Object read(Object owner, String name) throws ReflectiveOperationException {
        return field(owner.getClass(), name).get(owner);
    }

    private static Field field(Class<?> type, String name) {
        try {
            Field field = type.getDeclaredField(name);
            field.setAccessible(true);
            return field;
        } catch (NoSuchFieldException e) {
            return field(type.getSuperclass(), name);
        }
    }
}
