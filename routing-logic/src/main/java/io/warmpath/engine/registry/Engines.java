package io.warmpath.engine.registry;

import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.other.OtherAdapter;
import io.warmpath.engine.sglang.SglangAdapter;
import io.warmpath.engine.vllm.VllmAdapter;
import java.util.List;
import java.util.Optional;

/** The supported engines. To add one, implement {@link EngineAdapter} in a package of its own and list it here. */
public final class Engines {
    public static final EngineAdapter VLLM = new VllmAdapter();
    public static final EngineAdapter SGLANG = new SglangAdapter(true);
    public static final List<EngineAdapter> ALL = List.of(VLLM, SGLANG);

    /** For a server that shows itself as none of these. */
    public static final EngineAdapter OTHER = new OtherAdapter(VLLM);

    /** Whose rules apply where no server can be asked. */
    public static final EngineAdapter DEFAULT = VLLM;

    private Engines() {}

    public static Optional<EngineAdapter> named(String name) {
        return ALL.stream()
                .filter(engine -> engine.name().equalsIgnoreCase(name))
                .findFirst();
    }

    /** Throws an {@link IllegalArgumentException} that lists the engines, if none has this name. */
    public static EngineAdapter parse(String name) {
        return named(name)
                .orElseThrow(() -> new IllegalArgumentException("expected one of "
                        + ALL.stream().map(EngineAdapter::name).toList() + ", not '" + name + "'"));
    }
}
