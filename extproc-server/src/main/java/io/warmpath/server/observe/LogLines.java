package io.warmpath.server.observe;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.IThrowableProxy;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.LayoutBase;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.server.config.ObserveConfig;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.slf4j.event.KeyValuePair;

/** Writes one event of the log. A field's text is always quoted as JSON, since a client may have chosen it. */
final class LogLines extends LayoutBase<ILoggingEvent> {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("yyyy-MM-dd'T'HH:mm:ss.SSSXXX").withZone(ZoneId.systemDefault());

    private volatile ObserveConfig.LogFormat format = ObserveConfig.LogFormat.TEXT;

    void setFormat(ObserveConfig.LogFormat format) {
        this.format = format;
    }

    @Override
    public String doLayout(ILoggingEvent event) {
        return (format == ObserveConfig.LogFormat.JSON ? json(event) : text(event)) + "\n";
    }

    private static String json(ILoggingEvent event) {
        ObjectNode line = JsonNodeFactory.instance
                .objectNode()
                .put("time", TIME.format(event.getInstant()))
                .put("level", event.getLevel().toString())
                .put("message", event.getFormattedMessage());
        fieldsOf(event).forEach(field -> line.set(field.key, value(field)));
        if (event.getThrowableProxy() != null) {
            line.put("exception", ThrowableProxyUtil.asString(event.getThrowableProxy()));
        }
        return line.toString();
    }

    private static String text(ILoggingEvent event) {
        String fields = fieldsOf(event).stream()
                .map(field -> " " + field.key + "=" + value(field))
                .collect(Collectors.joining());
        String line =
                TIME.format(event.getInstant()) + " " + event.getLevel() + " " + event.getFormattedMessage() + fields;
        IThrowableProxy failure = event.getThrowableProxy();
        return failure == null
                ? line
                : line + "\n" + ThrowableProxyUtil.asString(failure).stripTrailing();
    }

    private static List<KeyValuePair> fieldsOf(ILoggingEvent event) {
        return Objects.requireNonNullElse(event.getKeyValuePairs(), List.of());
    }

    private static JsonNode value(KeyValuePair field) {
        return field.value instanceof Number number
                ? JsonNodeFactory.instance.numberNode(number.longValue())
                : JsonNodeFactory.instance.textNode(String.valueOf(field.value));
    }
}
