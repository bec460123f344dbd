package io.warmpath.e2e.compatibility;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** A jar's command line inside this JVM, which saves starting one for each question. */
final class LoadedJar implements AutoCloseable {
    private final URLClassLoader loader;
    private final Class<?> main;

    LoadedJar(Path jar) throws IOException, ClassNotFoundException {
        // Only picocli is shared, so that its model can be read and none of this build's classes stands in.
        loader = new URLClassLoader(new URL[] {jar.toUri().toURL()}, ClassLoader.getPlatformClassLoader()) {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                return name.startsWith("picocli.") ? Class.forName(name) : super.findClass(name);
            }
        };
        try (JarFile file = new JarFile(jar.toFile())) {
            main = loader.loadClass(file.getManifest().getMainAttributes().getValue(Attributes.Name.MAIN_CLASS));
        }
    }

    /** Hidden ones and aliases too. */
    Set<String> commandsAndFlags() {
        Set<String> names = new TreeSet<>();
        addCommand("warmpath", new CommandLine(main).getCommandSpec(), names);
        return names;
    }

    private static void addCommand(String command, CommandSpec spec, Set<String> names) {
        names.add(command);
        spec.optionsMap().keySet().forEach(flag -> names.add(command + " " + flag));
        spec.positionalParameters()
                .forEach(parameter ->
                        names.add(command + " argument " + parameter.index().min()));
        spec.subcommands().forEach((name, sub) -> addCommand(command + " " + name, sub.getCommandSpec(), names));
    }

    /** What a command prints, with the message of its failure. */
    String run(String... arguments) {
        StringWriter text = new StringWriter();
        PrintWriter out = new PrintWriter(text);
        new CommandLine(main)
                .setOut(out)
                .setErr(out)
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    out.println(failure.getMessage());
                    return 1;
                })
                .execute(arguments);
        return text.toString();
    }

    @Override
    public void close() throws IOException {
        loader.close();
    }
}
