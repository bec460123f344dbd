package io.warmpath.server.extproc;

import io.grpc.ServerCredentials;
import io.grpc.netty.shaded.io.grpc.netty.GrpcHttp2ConnectionHandler;
import io.grpc.netty.shaded.io.grpc.netty.InternalNettyServerCredentials;
import io.grpc.netty.shaded.io.grpc.netty.InternalProtocolNegotiator;
import io.grpc.netty.shaded.io.netty.channel.ChannelHandler;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2Connection;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2ConnectionAdapter;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2Exception;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2Stream;
import io.grpc.netty.shaded.io.netty.util.AsciiString;

/**
 * Gives a connection a wider HTTP/2 window than its streams have. gRPC makes them equal, and Envoy spends the
 * connection's on its oldest streams, so a small request would wait for every large body before it. This holds no more
 * memory: only a stream's window waits for us to read.
 */
final class ConnectionWindow implements InternalProtocolNegotiator.ProtocolNegotiator {
    /** No wider, since Envoy drops a connection on which 10,000 frames wait to be sent. */
    private static final int EXTRA_BYTES = 16 << 20;

    private final InternalProtocolNegotiator.ProtocolNegotiator security;

    private ConnectionWindow(InternalProtocolNegotiator.ProtocolNegotiator security) {
        this.security = security;
    }

    /** Credentials are gRPC's only way to a connection's handler. */
    static ServerCredentials widened(ServerCredentials credentials) {
        InternalProtocolNegotiator.ServerFactory security = InternalNettyServerCredentials.toNegotiator(credentials);
        InternalProtocolNegotiator.ServerFactory widening =
                executors -> new ConnectionWindow(security.newNegotiator(executors));
        return InternalNettyServerCredentials.create(widening);
    }

    @Override
    public ChannelHandler newHandler(GrpcHttp2ConnectionHandler handler) {
        handler.connection().addListener(new OnFirstStream(handler.connection()));
        return security.newHandler(handler);
    }

    @Override
    public AsciiString scheme() {
        return security.scheme();
    }

    @Override
    public void close() {
        security.close();
    }

    /** No frame may be written until the handshake is over. */
    private static final class OnFirstStream extends Http2ConnectionAdapter {
        private final Http2Connection connection;
        private boolean widened;

        OnFirstStream(Http2Connection connection) {
            this.connection = connection;
        }

        @Override
        public void onStreamActive(Http2Stream stream) {
            if (widened) {
                return;
            }
            widened = true;
            try {
                connection.local().flowController().incrementWindowSize(connection.connectionStream(), EXTRA_BYTES);
            } catch (Http2Exception e) {
                throw new IllegalStateException(e);
            }
        }
    }
}
