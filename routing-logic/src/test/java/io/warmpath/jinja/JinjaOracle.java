package io.warmpath.jinja;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.warmpath.jinja.python.TemplateException;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.nio.file.Path;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Renders templates both here and in the real Jinja, which runs once for all the groups it is given. */
final class JinjaOracle {
    static final ZonedDateTime NOW = ZonedDateTime.parse("2027-01-03T15:04:05.000678Z");

    private static final ObjectMapper JSON =
            JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();

    /** Every template is rendered with every input. */
    record Group(List<String> templates, List<Map<String, Object>> inputs) {}

    /** One of the two is null. */
    record Outcome(@Nullable String text, @Nullable String error) {}

    record Result(String template, Map<String, Object> input, Outcome jinja, Outcome ours) {
        boolean differs() {
            return !Objects.equals(jinja.text(), ours.text());
        }

        @Override
        public String toString() {
            return "\n" + template + "\n  with  " + shorten(input, 150) + "\n  jinja " + shorten(jinja, 900)
                    + "\n  ours  " + shorten(ours, 900);
        }

        private static String shorten(Object value, int length) {
            String text = value.toString().replace("\n", "⏎");
            return text.substring(0, Math.min(length, text.length()));
        }
    }

    private JinjaOracle() {}

    static Map<String, List<Result>> compare(Map<String, Group> groups) throws IOException, InterruptedException {
        Iterator<String> lines = runJinja(groups.values()).iterator();
        Map<String, List<Result>> results = new HashMap<>();
        for (Map.Entry<String, Group> group : groups.entrySet()) {
            List<Result> ofGroup = new ArrayList<>();
            for (String source : group.getValue().templates()) {
                Iterator<Outcome> ours =
                        renderAll(source, group.getValue().inputs()).iterator();
                for (Map<String, Object> input : group.getValue().inputs()) {
                    ofGroup.add(new Result(source, input, JSON.readValue(lines.next(), Outcome.class), ours.next()));
                }
            }
            results.put(group.getKey(), ofGroup);
        }
        return results;
    }

    /** Reads a JSON object into the types that templates take. */
    @SuppressWarnings("unchecked")
    static Map<String, Object> variables(String json) throws IOException {
        return (Map<String, Object>) widen(JSON.readValue(json, Object.class));
    }

    private static Object widen(Object value) {
        if (value instanceof Map<?, ?> map) {
            Map<Object, Object> copy = new LinkedHashMap<>();
            map.forEach((key, item) -> copy.put(key, widen(item)));
            return copy;
        } else if (value instanceof List<?> list) {
            return list.stream().map(JinjaOracle::widen).toList();
        }
        return value instanceof Integer small ? Long.valueOf(small) : value;
    }

    private static List<Outcome> renderAll(String source, List<Map<String, Object>> inputs) {
        try {
            Template template = Template.compile(source);
            return inputs.stream().map(input -> render(template, input)).toList();
        } catch (TemplateException e) {
            return Collections.nCopies(inputs.size(), new Outcome(null, e.getMessage()));
        } catch (RuntimeException e) {
            throw new AssertionError("crashed on " + source, e);
        }
    }

    private static Outcome render(Template template, Map<String, Object> input) {
        try {
            return new Outcome(template.render(input, NOW), null);
        } catch (TemplateException e) {
            return new Outcome(null, e.getMessage());
        }
    }

    private static List<String> runJinja(Collection<Group> groups) throws IOException, InterruptedException {
        Path script = Assets.root().resolve("routing-logic/src/test/python/render_jinja.py");
        ProcessBuilder command = new ProcessBuilder(Assets.python().toString(), script.toString());
        command.environment().put("TRANSFORMERS_VERBOSITY", "error");
        command.environment().put("HF_HUB_OFFLINE", "1");
        Process python = command.redirectError(ProcessBuilder.Redirect.INHERIT).start();
        JSON.writeValue(
                python.getOutputStream(), Map.of("now", NOW.toLocalDateTime().toString(), "groups", groups));
        List<String> lines = python.inputReader(UTF_8).lines().toList();
        assertThat(python.waitFor()).as("exit status of " + script).isZero();
        return lines;
    }
}
