package io.warmpath.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.warmpath.api.Reason;
import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.registry.Engines;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.PromptEncoder;
import io.warmpath.prompt.PromptEncoder.Transcript;
import io.warmpath.prompt.UnreadableRequestException;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.prompt.tokenizer.TokenDecoder;
import io.warmpath.server.engine.hub.ModelHub;
import io.warmpath.settings.InvalidSettingException;
import io.warmpath.simulation.trace.LineReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Clock;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "tokenize",
        description = "Reads request bodies, one per line, and prints the text and token ids of each prompt.")
final class TokenizeCommand implements Callable<Integer> {
    private static final int MAX_LINE_MIB = 32;
    private static final Pattern BLANK = Pattern.compile("\\uFEFF?[ \\t]*");

    @Option(
            names = "--tokenizer",
            required = true,
            paramLabel = "NAME|DIR",
            description = "A Hugging Face model name, or a folder that holds tokenizer.json.")
    private String tokenizer = "";

    @Option(names = "--template", paramLabel = "FILE", description = "A chat template to use instead of the model's.")
    private @Nullable Path template;

    @Option(
            names = "--engine",
            paramLabel = "vllm|sglang",
            converter = EngineName.class,
            description = "Whose rules to follow. Default: vllm, but sglang for /generate.")
    private @Nullable EngineAdapter engine;

    @Option(names = "--path", paramLabel = "PATH", description = "The API of the bodies. Default: ${DEFAULT-VALUE}.")
    private String path = RequestFormat.CHAT.path();

    @Option(
            names = "--now",
            paramLabel = "INSTANT",
            description = "The time that templates see, such as 2026-12-25T09:00:00Z. Default: the local time.")
    private @Nullable String now;

    static final class EngineName implements CommandLine.ITypeConverter<EngineAdapter> {
        @Override
        public EngineAdapter convert(String name) {
            return Engines.parse(name);
        }
    }

    private final InputStream in;
    private final OutputStream out;
    private @Nullable TokenDecoder decoder;

    TokenizeCommand() {
        // Unlike System.out, this reports a closed pipe.
        this(System.in, new FileOutputStream(FileDescriptor.out));
    }

    TokenizeCommand(InputStream in, OutputStream out) {
        this.in = in;
        this.out = out;
    }

    @Override
    public Integer call() throws IOException {
        RequestFormat format = format();
        EngineAdapter rules = engine != null
                ? engine
                : Engines.ALL.stream()
                        .filter(each ->
                                format != RequestFormat.GENERATE || each.has(EngineAdapter.Trait.SERVES_GENERATE))
                        .findFirst()
                        .orElseThrow();
        Clock clock = clock();
        Path folder = new ModelHub(System.getenv()).folderFor(tokenizer);
        PromptEncoder encoder = PromptEncoder.load(folder, template);
        if (rules.buildsPromptsInCode(encoder.files())
                && format != RequestFormat.COMPLETIONS
                && format != RequestFormat.GENERATE) {
            System.err.println(
                    "warmpath: the engine builds this model's chat prompts in code, so its tokens may differ");
        }
        LineReader lines = new LineReader(in, MAX_LINE_MIB << 20);
        try (JsonGenerator json = new JsonFactory().setRootValueSeparator(null).createGenerator(out)) {
            for (byte[] line; (line = lines.next()) != null; json.flush()) {
                if (isBlank(line)) {
                    continue;
                }
                json.writeStartObject();
                try {
                    write(encoder.transcribe(parse(format, line), rules, ZonedDateTime.now(clock)), folder, json);
                } catch (UnreadableRequestException e) {
                    json.writeStringField("error", e.getMessage());
                }
                json.writeEndObject();
                json.writeRaw('\n');
            }
        } finally {
            if (decoder != null) {
                decoder.close();
            }
        }
        return 0;
    }

    private static boolean isBlank(byte[] line) {
        return line.length <= MAX_LINE_MIB << 20
                && BLANK.matcher(new String(line, UTF_8)).matches();
    }

    private static ParsedRequest parse(RequestFormat format, byte[] line) throws UnreadableRequestException {
        if (line.length > MAX_LINE_MIB << 20) {
            throw new UnreadableRequestException(
                    Reason.INVALID_REQUEST, "the line is longer than " + MAX_LINE_MIB + " MiB");
        }
        return ParsedRequest.parse(format, line, 0, line.length);
    }

    private void write(Transcript transcript, Path folder, JsonGenerator json) throws IOException {
        String text = transcript.text();
        if (text == null) {
            decoder = decoder == null ? new TokenDecoder(folder) : decoder;
            text = decoder.decode(transcript.ids());
        }
        json.writeStringField("text", text);
        json.writeFieldName("token_ids");
        json.writeArray(transcript.ids(), 0, transcript.ids().length);
    }

    private RequestFormat format() {
        RequestFormat format = RequestFormat.forPath(path);
        if (format == null) {
            String paths =
                    Stream.of(RequestFormat.values()).map(RequestFormat::path).collect(Collectors.joining(", "));
            throw new InvalidSettingException("--path is '" + path + "'; it must be one of " + paths);
        }
        return format;
    }

    private Clock clock() {
        if (now == null) {
            return Clock.system(ZoneId.systemDefault());
        }
        try {
            ZonedDateTime time = ZonedDateTime.parse(now);
            return Clock.fixed(time.toInstant(), time.getZone());
        } catch (DateTimeException e) {
            throw new InvalidSettingException("--now is '" + now + "'; it must be like 2026-12-25T09:00:00Z");
        }
    }
}
