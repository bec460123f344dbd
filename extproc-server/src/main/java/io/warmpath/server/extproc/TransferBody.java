package io.warmpath.server.extproc;

import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.KvTransfer;
import io.warmpath.engine.registry.Engines;
import io.warmpath.prompt.ModelField;
import io.warmpath.prompt.json.JsonException;
import io.warmpath.prompt.json.JsonReader;
import io.warmpath.prompt.json.JsonSplicer;
import io.warmpath.prompt.json.Layout;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A client's body, from which the legs are made. It keeps none of the parsed values.
 *
 * @param splicer null unless it is a JSON object
 * @param couldHideFields whether an engine might read it all the same
 */
record TransferBody(@Nullable JsonSplicer splicer, boolean splits, boolean couldHideFields) {
    /** Of all engines, since the gateway may choose the worker. */
    private static final List<String> FIELDS = Engines.ALL.stream()
            .map(EngineAdapter::kvTransfer)
            .filter(Objects::nonNull)
            .flatMap(transfer -> transfer.fields().stream())
            .toList();

    static TransferBody read(ByteBuffer body, @Nullable KvTransfer transfer) {
        try {
            Layout layout = JsonReader.layOut(body);
            return new TransferBody(layout.splicer(), transfer != null && transfer.splits(layout.values()), false);
        } catch (JsonException e) {
            return new TransferBody(null, false, e.isOverLimit() || isWideText(body));
        }
    }

    /** Python also reads JSON in UTF-16 and UTF-32. */
    private static boolean isWideText(ByteBuffer body) {
        return !ModelField.isCompressed(body)
                && IntStream.range(0, Math.min(4, body.remaining())).anyMatch(i -> body.get(body.position() + i) == 0);
    }

    boolean hasClientsFields() {
        return splicer != null && FIELDS.stream().anyMatch(splicer::has);
    }

    /** The body without the client's own transfer fields, and with these changes. */
    List<ByteBuffer> leg(Map<String, ? extends @Nullable String> changes) {
        Map<String, @Nullable String> all = new LinkedHashMap<>(changes);
        FIELDS.forEach(field -> all.putIfAbsent(field, null));
        return Objects.requireNonNull(splicer).pieces(all);
    }
}
