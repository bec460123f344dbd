package io.warmpath.jinja;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Path;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;

/** Times rendering beside transformers. Run from the project's root. Arguments: Python, then tokenizer folders. */
public final class TemplateBenchmark {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int MESSAGES = 201;
    private static final int RENDERINGS = 5000;

    private TemplateBenchmark() {}

    public static void main(String[] args) throws IOException {
        List<Map<String, String>> messages = IntStream.range(0, MESSAGES)
                .mapToObj(i -> Map.of(
                        "role", i % 2 == 0 ? "user" : "assistant", "content", i + " Some plain words.".repeat(111)))
                .toList();
        Map<String, Object> variables = Map.of("messages", messages, "add_generation_prompt", true, "bos_token", "<s>");
        for (String folder : List.of(args).subList(1, args.length)) {
            String source = JSON.readTree(
                            Path.of(folder, "tokenizer_config.json").toFile())
                    .required("chat_template")
                    .asText();
            Template template = Template.compile(source);
            // The first round only warms up the JIT.
            millisPerRendering(template, variables);
            double ours = millisPerRendering(template, variables);
            double jinja = jinjaMillisPerRendering(args[0], source, variables);
            System.out.printf(
                    Locale.ROOT,
                    "%s: transformers %.2f ms, speed %.1fx%n",
                    Path.of(folder).getFileName(),
                    jinja,
                    jinja / ours);
        }
    }

    private static double millisPerRendering(Template template, Map<String, Object> variables) {
        ZonedDateTime now = ZonedDateTime.parse("2027-01-03T00:00:00Z");
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long start = threads.getCurrentThreadCpuTime();
        for (int i = 0; i < RENDERINGS; i++) {
            if (template.render(variables, now).isEmpty()) {
                throw new IllegalStateException("the template renders nothing");
            }
        }
        return (threads.getCurrentThreadCpuTime() - start) / 1e6 / RENDERINGS;
    }

    private static double jinjaMillisPerRendering(String python, String source, Map<String, Object> variables)
            throws IOException {
        ProcessBuilder command = new ProcessBuilder(python, "routing-logic/src/test/python/time_jinja.py");
        command.environment().put("TRANSFORMERS_VERBOSITY", "error");
        Process process = command.redirectError(ProcessBuilder.Redirect.INHERIT).start();
        JSON.writeValue(process.getOutputStream(), Map.of("template", source, "variables", variables));
        return Double.parseDouble(new String(process.getInputStream().readAllBytes(), UTF_8));
    }
}
