package io.warmpath.server.cli;

import io.warmpath.settings.InvalidSettingException;
import io.warmpath.settings.PolicyName;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarFile;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The flag that adds policies from outside our jar, for every command that reads a policy's name. */
final class PolicyJars {
    private final ClassLoader parent = Thread.currentThread().getContextClassLoader();

    @Spec(Spec.Target.MIXEE)
    @SuppressWarnings("NullAway.Init") // set by picocli
    private CommandSpec command;

    /** Threads inherit the context class loader, so a reload finds these policies too. */
    @Option(
            names = "--policy-jar",
            paramLabel = "FILE",
            description = "A jar with policies of your own. Repeat it for several.")
    void load(List<Path> jars) {
        URL[] urls = new URL[jars.size()];
        for (int i = 0; i < urls.length; i++) {
            Path jar = jars.get(i);
            try {
                // A class loader would skip such a file without a word.
                new JarFile(jar.toFile()).close();
                urls[i] = jar.toUri().toURL();
            } catch (IOException e) {
                String cause =
                        Files.exists(jar) ? " is not a jar that can be read: " + e.getMessage() : " does not exist";
                throw new CommandLine.ParameterException(command.commandLine(), "--policy-jar: " + jar + cause);
            }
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
