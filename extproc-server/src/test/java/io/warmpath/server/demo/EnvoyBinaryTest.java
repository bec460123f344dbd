package io.warmpath.server.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EnvoyBinaryTest {
    @TempDir
    Path bin;

    @TempDir
    Path cache;

    private final StringWriter progress = new StringWriter();

    @Test
    void theVariableComesBeforeThePath() throws Exception {
        Path onPath = program("envoy", "");
        Path named = program("other", "");

        assertThat(find(named.toString())).isEqualTo(named);
        assertThat(find("")).isEqualTo(onPath);
    }

    @Test
    void aWrongVariableIsAnErrorEvenWithAnEnvoyOnThePath() throws Exception {
        program("envoy", "");

        assertThatThrownBy(() -> find(bin.toString())).hasMessageContaining("ENVOY_BIN is " + bin);
    }

    @Test
    void theWheelIsDownloadedOnce() throws Exception {
        Path wheel = bin.resolve("envoy.whl");
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(wheel))) {
            zip.putNextEntry(new ZipEntry("envoy/_bin/envoy"));
            zip.write("binary".getBytes(UTF_8));
        }
        program("python3", "for flag; do case $flag in --dest=*) mv '" + wheel + "' \"${flag#*=}\";; esac; done");

        Path envoy = find("");

        assertThat(envoy).isExecutable().hasContent("binary").isEqualTo(find(""));
        assertThat(cache.toFile().list()).hasSize(1);
        assertThat(progress.toString()).containsOnlyOnce("Downloading Envoy");
    }

    @Test
    void aFailedDownloadQuotesPipAndLeavesNothing() throws Exception {
        program("python3", "echo 'No matching distribution'; exit 1");

        assertThatThrownBy(() -> find("")).hasMessageContainingAll("ENVOY_BIN", "No matching distribution");
        assertThat(cache).isEmptyDirectory();
    }

    @Test
    void withoutPythonItSaysWhatToInstall() {
        assertThatThrownBy(() -> find("")).hasMessageContainingAll("no python3", "ENVOY_BIN");
    }

    private Path find(String envoyBin) throws Exception {
        return EnvoyBinary.find(
                Map.of("PATH", bin.toString(), "ENVOY_BIN", envoyBin), cache, new PrintWriter(progress));
    }

    private Path program(String name, String script) throws IOException {
        Path file = Files.writeString(bin.resolve(name), "#!/bin/sh\n" + script + "\n");
        return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
    }
}
