package io.warmpath.server.config;

import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * PEM files. A server without a certificate signs one for itself.
 *
 * @param ca what the other side's certificate must be signed by
 */
public record TlsFiles(
        @Nullable Path cert, @Nullable Path key, @Nullable Path ca) {
    static @Nullable TlsFiles ofServer(Setting section, Path file) {
        if (!section.isSet()) {
            return null;
        }
        if (!section.isMapping()) {
            if (!section.scalar("self_signed, or cert and key")
                    .replace('-', '_')
                    .equalsIgnoreCase("self_signed")) {
                throw section.error("expected self_signed, or the keys cert and key");
            }
            return new TlsFiles(null, null, null);
        }
        TlsFiles files = read(section, "client_ca", file);
        if (files.cert() == null) {
            throw section.error("needs cert and key");
        }
        return files;
    }

    static @Nullable TlsFiles ofClient(Setting section, Path file) {
        if (!section.isSet()) {
            return null;
        }
        TlsFiles files = read(section, "ca", file);
        if (files.ca() == null) {
            throw section.error("needs ca, the certificate that the other side's is signed by");
        }
        return files;
    }

    /** For a server that is reached by its name, so that the system's roots can vouch for it. */
    static @Nullable TlsFiles ofNamedServer(Setting section, Path file) {
        if (section.isMapping()) {
            return read(section, "ca", file);
        }
        return section.flag(false, "true, false, or the keys ca, cert and key") ? new TlsFiles(null, null, null) : null;
    }

    private static TlsFiles read(Setting section, String caKey, Path file) {
        Function<String, Setting> keys = section.section("cert", "key", caKey);
        if (keys.apply("cert").isSet() != keys.apply("key").isSet()) {
            throw section.error("cert and key go together");
        }
        return new TlsFiles(
                keys.apply("cert").pathBeside(file),
                keys.apply("key").pathBeside(file),
                keys.apply(caKey).pathBeside(file));
    }

    public List<Path> all() {
        return Stream.of(cert, key, ca).filter(Objects::nonNull).toList();
    }
}
