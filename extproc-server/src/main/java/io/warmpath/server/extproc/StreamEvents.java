package io.warmpath.server.extproc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.protobuf.ByteString;
import io.warmpath.api.Placement;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads a stream of server-sent events, of any API of either engine, for its first generated output and for errors. Only the
 * start of each line is kept. Not thread-safe.
 */
final class StreamEvents {
    private static final int KEPT_BYTES = 2048;

    /** The Responses and Messages APIs send these before the prefill has ended. */
    private static final Pattern OPENING = Pattern.compile(
            "response\\.(created|queued|in_progress|\\w+\\.added)|message_start|content_block_start|ping");

    // Quotes inside generated text are escaped, so text cannot pass for these keys.
    private static final Pattern TYPE = Pattern.compile("^\\s*\\{\\s*\"type\"\\s*:\\s*\"([\\w.]+)\"");
    private static final Pattern OUTPUT_IN_CHOICE = Pattern.compile(
            "\"(content|reasoning|reasoning_content|text|finish_reason|audio)\"\\s*:\\s*\"[^\"]|\"(tool_calls|token_ids)\"\\s*:\\s*\\[\\s*[{\\d]");
    private static final Pattern ERROR = Pattern.compile(
            "^\\s*\\{\\s*(\"error\"\\s*:\\s*[{\"]|\"object\"\\s*:\\s*\"error\")|\"finish_reason\"\\s*:\\s*\"(error|abort)\"");
    private static final Pattern CLIENTS_FAULT =
            Pattern.compile("\"code\"\\s*:\\s*\"?4(?!29)\\d\\d\\b|\"(invalid_request_error|BadRequestError)\"");

    private final Placement placement;
    private final byte[] line = new byte[KEPT_BYTES];
    private int lineLength;
    private String eventName = "";
    private boolean begun;
    private boolean failed;
    private int outputs;

    StreamEvents(Placement placement) {
        this.placement = placement;
    }

    boolean hasBegun() {
        return begun;
    }

    boolean hasFailed() {
        return failed;
    }

    /** The events from the first output on. Engines send about one for each token. */
    int outputs() {
        return outputs;
    }

    void read(ByteString chunk) {
        for (ByteString.ByteIterator bytes = chunk.iterator(); bytes.hasNext(); ) {
            byte next = bytes.nextByte();
            if (next == '\n') {
                readLine(new String(line, 0, lineLength, ISO_8859_1).strip());
                lineLength = 0;
            } else if (lineLength < KEPT_BYTES) {
                line[lineLength++] = next;
            }
        }
    }

    private void readLine(String text) {
        if (text.isEmpty()) {
            eventName = "";
        } else if (text.startsWith("event:")) {
            eventName = text.substring("event:".length()).strip();
        } else if (text.startsWith("data:")) {
            readData(text.substring("data:".length()));
        }
    }

    private void readData(String data) {
        Matcher type = TYPE.matcher(data);
        String name = eventName.isEmpty() && type.lookingAt() ? type.group(1) : eventName;
        if (name.equals("error")
                || name.equals("response.failed")
                || ((data.contains("error") || data.contains("abort"))
                        && ERROR.matcher(data).find())) {
            if (!CLIENTS_FAULT.matcher(data).find()) {
                failed = true;
                placement.failed();
            }
        } else if (begun) {
            outputs += data.endsWith("[DONE]") ? 0 : 1;
        } else if (!OPENING.matcher(name).matches()
                && (!data.contains("\"choices\"")
                        || OUTPUT_IN_CHOICE.matcher(data).find())) {
            begun = true;
            outputs = 1;
            placement.firstOutput();
        }
    }
}
