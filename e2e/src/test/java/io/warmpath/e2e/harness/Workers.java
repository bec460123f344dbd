package io.warmpath.e2e.harness;

import io.warmpath.simulation.worker.SimulatedWorker;
import io.warmpath.testing.Assets;
import java.nio.file.Path;

/** What simulated and scripted workers have in common. */
public final class Workers {
    public static final String MODEL = "chat";

    /** The response header in which a worker gives its address. */
    static final String NAME_HEADER = SimulatedWorker.NAME_HEADER;

    private Workers() {}

    public static Path tokenizer() {
        return Assets.tokenizer("smollm2");
    }

    /** One of the files under {@code src/test/resources/templates}. */
    public static Path template(String name) {
        return Assets.root().resolve("e2e/src/test/resources/templates/" + name + ".jinja");
    }
}
