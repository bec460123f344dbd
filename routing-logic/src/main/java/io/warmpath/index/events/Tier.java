package io.warmpath.index.events;

/** Where an engine keeps a block. Only {@link #GPU} serves a hit without loading. */
public enum Tier {
    GPU,
    CPU,
    DISK,
    EXTERNAL
}
