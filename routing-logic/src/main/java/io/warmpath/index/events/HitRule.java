package io.warmpath.index.events;

/** How much of a prefix that its events show an engine can use. */
public enum HitRule {
    WHOLE_MATCH,

    /** With EAGLE or MTP, vLLM computes the last matched block again, for the drafter's hidden states. */
    ALL_BUT_LAST_BLOCK,

    /**
     * SGLang's events leave out window and Mamba state. It keeps that state where a request ended or branched off, which is
     * where a store event ends or begins.
     */
    UP_TO_STORE_BOUNDARY
}
