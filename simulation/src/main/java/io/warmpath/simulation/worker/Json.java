package io.warmpath.simulation.worker;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;

/** JSON bodies, in and out. */
final class Json {
    private static final int MAX_BODY_BYTES = 64 << 20;
    private static final ObjectMapper MAPPER = new ObjectMapper();

    private Json() {}

    static ObjectNode object() {
        return MAPPER.createObjectNode();
    }

    static JsonNode array(int[] numbers) {
        return MAPPER.valueToTree(numbers);
    }

    static byte[] receive(HttpExchange exchange) throws IOException, ApiError {
        byte[] body = exchange.getRequestBody().readNBytes(MAX_BODY_BYTES + 1);
        if (body.length > MAX_BODY_BYTES) {
            throw new ApiError(413, "BadRequestError", "The body is larger than " + MAX_BODY_BYTES + " bytes.");
        }
        return body;
    }

    static JsonNode parse(byte[] body) throws ApiError {
        try {
            return MAPPER.readTree(body);
        } catch (IOException e) {
            throw ApiError.badRequest("The body is not valid JSON.");
        }
    }

    static void send(HttpExchange exchange, int status, JsonNode body) throws IOException {
        byte[] bytes = MAPPER.writeValueAsBytes(body);
        exchange.getResponseHeaders().set("content-type", "application/json");
        exchange.sendResponseHeaders(status, bytes.length);
        exchange.getResponseBody().write(bytes);
    }
}
