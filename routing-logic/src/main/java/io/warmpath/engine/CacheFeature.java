package io.warmpath.engine;

/** What an engine's metrics tell of its cache, and its KV events do not. */
public enum CacheFeature {
    /** It decodes speculatively, most likely with EAGLE or MTP. */
    SPECULATES,

    /** It loads blocks from outside its GPU, which it may not announce. */
    OFFLOADS,

    /** It has window layers, whose state its events leave out. */
    HIDES_WINDOWS,

    /** The same for Mamba layers. */
    HIDES_MAMBA
}
