package io.warmpath.jinja;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ContentLoopsTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            quoteCharacter = '"',
            value = {
                "{% for m in messages %}{{ m.content }}{% endfor %}; false; false",
                "{% for m in messages %}{% for p in m.content %}{% endfor %}{% endfor %}; true; true",
                "{% for turn in messages[1:] %}{% for p in turn['content']|select %}{% endfor %}{% endfor %}; true; false",
                "{% for message in other %}{% for p in message.content[1:] %}{% endfor %}{% endfor %}; false; true",
                "{% for p in messages[0].content %}{% endfor %}; false; false",
                "{% set b = a|list %}{% set a = messages %}{% for t in b %}{% for p in t.content %}{% endfor %}{% endfor %}; true; false",
                "{% set ns = namespace(rest=messages) %}{% for t in ns.rest %}{% for p in t.content %}{% endfor %}{% endfor %}; true; false",
                "{% set ns.rest = messages[1:] %}{% for t in ns.rest %}{% for p in t.content %}{% endfor %}{% endfor %}; true; false",
                "{% for p in content %}{% endfor %}; true; false",
                "{% macro f(content) %}{% for p in content %}{% endfor %}{% endmacro %}{{ f(tools) }}; false; false",
                "{% macro f(a, c) %}{% for p in c %}{% endfor %}{% endmacro %}{% for t in messages %}{{ f(1, t.content) }}{% endfor %}; true; false",
                "{% macro f(a, c) %}{% for p in c %}{% endfor %}{% endmacro %}{% for t in messages %}{{ f(c=t.content) }}{% endfor %}; true; false",
                "{% macro f(a, c) %}{% for p in c %}{% endfor %}{% endmacro %}{% for t in messages %}{{ f(t.content) }}{% endfor %}; false; false",
                "{% for msg in messages %}{% for k, v in msg.content|items %}{% endfor %}{% endfor %}; false; true"
            })
    void followsEachEnginesRule(String source, boolean vllm, boolean sglang) {
        Template template = Template.compile(source);

        assertThat(template.loopsOverMessageContent()).isEqualTo(vllm);
        assertThat(template.loopsOverContentByName()).isEqualTo(sglang);
    }
}
