package io.warmpath.e2e;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Eventually;
import io.warmpath.e2e.harness.Shared;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Reads the ext_proc port's HTTP/2 windows off the wire, as no gRPC client shows them. */
@ExtendWith(Shared.class)
class FlowControlIT {
    private static final int HEADERS = 1;
    private static final int SETTINGS = 4;
    private static final int PING = 6;
    private static final int WINDOW_UPDATE = 8;
    private static final int INITIAL_WINDOW_SIZE = 4;
    private static final int DEFAULT_WINDOW = 65_535;
    private static final int END_STREAM_AND_HEADERS = 5;
    /** {@code GET http:/}, in HPACK. */
    private static final byte[] ANY_REQUEST = HexFormat.of().parseHex("828684");

    @Test
    void sixtyFourLargeBodiesLeaveRoomOnTheConnectionForASmallOne(OnScriptedWorkers.Stack stack) throws IOException {
        long connectionWindow = DEFAULT_WINDOW;
        long streamWindow = DEFAULT_WINDOW;
        try (Socket socket = new Socket()) {
            socket.connect(stack.deployment.server().ports().extProc());
            socket.setSoTimeout((int) Eventually.PATIENCE.toMillis());
            socket.getOutputStream().write("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".getBytes(US_ASCII));
            new Frame(SETTINGS, 0, 0, new byte[0]).write(socket);
            new Frame(HEADERS, END_STREAM_AND_HEADERS, 1, ANY_REQUEST).write(socket);
            new Frame(PING, 0, 0, new byte[8]).write(socket);

            for (Frame frame = Frame.read(socket); frame.type != PING; frame = Frame.read(socket)) {
                ByteBuffer payload = ByteBuffer.wrap(frame.payload);
                if (frame.type == WINDOW_UPDATE && frame.stream == 0) {
                    connectionWindow += payload.getInt();
                }
                while (frame.type == SETTINGS && payload.hasRemaining()) {
                    short setting = payload.getShort();
                    int value = payload.getInt();
                    streamWindow = setting == INITIAL_WINDOW_SIZE ? value : streamWindow;
                }
            }
        }

        assertThat(streamWindow).isEqualTo(256 << 10);
        assertThat(connectionWindow).isGreaterThan(64 * streamWindow);
    }

    @SuppressWarnings("ArrayRecordComponent") // never compared
    private record Frame(int type, int flags, int stream, byte[] payload) {
        static Frame read(Socket socket) throws IOException {
            DataInputStream in = new DataInputStream(socket.getInputStream());
            int lengthAndType = in.readInt();
            return new Frame(lengthAndType & 0xff, in.read(), in.readInt(), in.readNBytes(lengthAndType >>> 8));
        }

        void write(Socket socket) throws IOException {
            ByteBuffer bytes = ByteBuffer.allocate(9 + payload.length)
                    .putInt(payload.length << 8 | type)
                    .put((byte) flags)
                    .putInt(stream)
                    .put(payload);
            socket.getOutputStream().write(bytes.array());
        }
    }
}
