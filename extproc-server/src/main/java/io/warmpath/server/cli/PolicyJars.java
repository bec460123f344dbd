package io.warmpath.server.cli;

import io.warmpath.settings.InvalidSettingException;
import io.warmpath.settings.PolicyName;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarFile;
import picocli.CommandLine.Option;

/** The flag that adds policies from outside our jar, for every command that reads a policy's name. */
final class PolicyJars {
    private final ClassLoader parent = Thread.currentThread().getContextClassLoader();

    /** Threads inherit the context class loader, so a reload finds these policies too. */
    @Option(names = "--policy-jar", paramLabel = "FILE", description = "A jar with policies of your own. Repeat it for several.")
    void load(List<Path> jars) throws IOException {
        URL[] urls = new URL[jars.size()];
        for (int i = 0; i < urls.length; i++) {
            // A class loader would skip a file that is missing, or is no jar, without a word.
            new JarFile(jars.get(i).toFile()).close();
            urls[i] = jars.get(i).toUri().toURL();
        }
        Thread.currentThread().setContextClassLoader(new URLClassLoader(urls, parent));
    }

    /** Call after all flags are read, since {@code --policy-jar} may follow {@code --policy}. */
    static PolicyName policy(String label) {
        try {
            return PolicyName.parse(label);
        } catch (InvalidSettingException e) {
            throw new InvalidSettingException("--policy: " + e.getMessage());
        }
    }
}
