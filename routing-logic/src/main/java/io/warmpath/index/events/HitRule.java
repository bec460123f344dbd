package io.warmpath.index.events;

/** How much of a prefix that its events show an engine can use. */
public enum HitRule {
    WHOLE_MATCH,

    /** With EAGLE or MTP, vLLM computes the last matched block again, for the drafter's hidden states. */
    ALL_BUT_LAST_BLOCK,

    /** SGLang's events leave out Mamba state. It keeps that where a request ended, and so where a store event ends. */
    UP_TO_STORE_END,

    /** The same for windows, which it also keeps where a request branched off, and so where a store event begins. */
    UP_TO_STORE_END_OR_BRANCH;

    boolean followsStores() {
        return this == UP_TO_STORE_END || this == UP_TO_STORE_END_OR_BRANCH;
    }
}
