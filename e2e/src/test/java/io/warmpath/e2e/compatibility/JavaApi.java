package io.warmpath.e2e.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Jar;
import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.config.Options;
import japicmp.model.AccessModifier;
import japicmp.model.JApiClass;
import japicmp.output.stdout.StdoutOutputGenerator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** Compares {@code io.warmpath.api} in two jars with japicmp. */
final class JavaApi {
    private JavaApi() {}

    /** A report of what would stop a user's code from linking or compiling, or empty. */
    static String incompatibleChanges(Path before, Path now) throws IOException {
        JarArchiveComparatorOptions comparison = new JarArchiveComparatorOptions();
        comparison.setAccessModifier(AccessModifier.PROTECTED);
        comparison.setClassPathMode(JarArchiveComparatorOptions.ClassPathMode.TWO_SEPARATE_CLASSPATHS);
        comparison.setOldClassPath(List.of(before.toString()));
        comparison.setNewClassPath(List.of(now.toString()));
        List<JApiClass> classes = new ArrayList<>(new JarArchiveComparator(comparison).compare(api(before), api(now)));
        assertThat(classes).isNotEmpty();

        classes.removeIf(type -> type.isBinaryCompatible() && type.isSourceCompatible());
        Options report = Options.newDefault();
        report.setOutputOnlyModifications(true);
        return classes.isEmpty() ? "" : new StdoutOutputGenerator(report, classes).generate();
    }

    /** japicmp would otherwise parse every class of every dependency before it filtered them. */
    private static JApiCmpArchive api(Path jar) throws IOException {
        Path api = Jar.scratchFile(".jar");
        try (ZipFile whole = new ZipFile(jar.toFile());
                ZipOutputStream part = new ZipOutputStream(Files.newOutputStream(api))) {
            for (ZipEntry entry : Collections.list(whole.entries())) {
                if (entry.getName().startsWith("io/warmpath/api/")) {
                    part.putNextEntry(new ZipEntry(entry.getName()));
                    whole.getInputStream(entry).transferTo(part);
                }
            }
        }
        return new JApiCmpArchive(api.toFile(), "0");
    }
}
