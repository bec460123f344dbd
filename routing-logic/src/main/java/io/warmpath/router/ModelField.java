package io.warmpath.router;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Finds the model in a body that could not be read as a prompt, so that it still reaches a worker of that model. */
final class ModelField {
    private static final JsonFactory JSON = new JsonFactory();

    private ModelField() {}

    static @Nullable String in(ByteBuffer body) {
        try (JsonParser parser =
                JSON.createParser(body.array(), body.arrayOffset() + body.position(), body.remaining())) {
            if (parser.nextToken() != JsonToken.START_OBJECT) {
                return null;
            }
            for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
                if (parser.nextToken() == JsonToken.VALUE_STRING && key.equals("model")) {
                    return parser.getText();
                }
                parser.skipChildren();
            }
            return null;
        } catch (IOException notJson) {
            return null;
        }
    }
}
