package io.warmpath.server.discovery;

import io.warmpath.fleet.Role;
import io.warmpath.gateway.EndpointFile;
import io.warmpath.server.config.Member;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Keeps a pool's members in a file that Envoy watches, so that both know the same ones. */
public final class EdsFile {

    private EdsFile() {}

    /** Writes a draft and renames it, since Envoy notices only a rename. */
    public static void write(Path file, String pool, List<Member> members) throws IOException {
        Map<InetSocketAddress, Boolean> draining = new LinkedHashMap<>();
        members.stream()
                .filter(member -> member.worker().role() == Role.DECODE)
                .forEach(member -> draining.put(member.worker().address(), member.draining()));
        Path draft = file.resolveSibling("." + file.getFileName() + "." + UUID.randomUUID());
        try {
            boolean isYaml = file.toString().matches("(?is).*\\.ya?ml");
            Files.writeString(draft, isYaml ? EndpointFile.yaml(pool, draining) : EndpointFile.json(pool, draining));
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            Files.deleteIfExists(draft);
            throw new IOException("cannot write the eds_file " + file + ": " + e, e);
        }
    }
}
