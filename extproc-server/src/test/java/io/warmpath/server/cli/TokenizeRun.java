package io.warmpath.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine;

/** One run of {@code warmpath tokenize} in this process. */
record TokenizeRun(int exitCode, String output, String errors) {
    static final ObjectMapper JSON = new ObjectMapper();

    static TokenizeRun of(String input, Object... arguments) {
        return of(input.getBytes(UTF_8), arguments);
    }

    static TokenizeRun of(byte[] input, Object... arguments) {
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        StringWriter errors = new StringWriter();
        int exitCode = new CommandLine(new TokenizeCommand(new ByteArrayInputStream(input), output))
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler(Main.commandLine().getExecutionExceptionHandler())
                .setErr(new PrintWriter(errors, true))
                .execute(Stream.of(arguments).map(String::valueOf).toArray(String[]::new));
        return new TokenizeRun(exitCode, output.toString(UTF_8), errors.toString());
    }

    List<JsonNode> lines() throws IOException {
        return JSON.readerFor(JsonNode.class).<JsonNode>readValues(output).readAll();
    }
}
