package io.warmpath.simulation.worker;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;

/** An error response, in vLLM's format. */
final class ApiError extends Exception {
    private static final long serialVersionUID = 1;

    private final int status;
    private final String type;

    ApiError(int status, String type, String message) {
        super(message);
        this.status = status;
        this.type = type;
    }

    static ApiError badRequest(String message) {
        return new ApiError(400, "BadRequestError", message);
    }

    void send(HttpExchange exchange) throws IOException {
        ObjectNode body = Json.object();
        body.putObject("error")
                .put("message", getMessage())
                .put("type", type)
                .putNull("param")
                .put("code", status);
        Json.send(exchange, status, body);
    }
}
