package io.warmpath.prompt.tokenizer;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** Reads a tokenizer's JSON files, with errors that name the file. */
final class JsonFiles {
    static final int MAX_MIB = 256;

    /** A vocabulary's keys are data, not a few repeated names. Python writes Infinity into configuration files. */
    static final ObjectMapper JSON = new ObjectMapper(JsonFactory.builder()
            .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
            .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
            .disable(JsonFactory.Feature.CHARSET_DETECTION)
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .build());

    private static final byte[] BYTE_ORDER_MARK = "\uFEFF".getBytes(UTF_8);

    private JsonFiles() {}

    /** The file's bytes, with a byte order mark blanked out. */
    static byte[] bytes(Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            throw new IOException(file + ": there is no such file");
        }
        if (!Files.isReadable(file)) {
            throw new IOException(file + ": permission to read it is denied");
        }
        if (Files.size(file) > (long) MAX_MIB << 20) {
            throw new IOException(file + ": it is larger than the limit of " + MAX_MIB + " MiB");
        }
        byte[] bytes = Files.readAllBytes(file);
        int mark = BYTE_ORDER_MARK.length;
        if (Arrays.equals(bytes, 0, Math.min(mark, bytes.length), BYTE_ORDER_MARK, 0, mark)) {
            Arrays.fill(bytes, 0, mark, (byte) ' ');
        }
        return bytes;
    }

    /** The object in a file, or an empty one if there is no such file. */
    static JsonNode optionalObject(Path file) throws IOException {
        if (!Files.exists(file)) {
            return JSON.createObjectNode();
        }
        try {
            JsonNode object = JSON.readTree(bytes(file));
            if (!object.isObject()) {
                throw new IOException(file + ": it must hold a JSON object");
            }
            return object;
        } catch (JsonProcessingException e) {
            throw malformed(file, e);
        }
    }

    static IOException malformed(Path file, JsonProcessingException e) {
        JsonLocation at = e.getLocation();
        String place = at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
        return new IOException(file + ": not valid UTF-8 JSON" + place + ": " + e.getOriginalMessage(), e);
    }
}
