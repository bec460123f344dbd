package io.warmpath.api;

/** One worker as a {@link Policy} sees it, for one request. */
public interface Candidate {
    /** The worker's {@code ip:port}. */
    String address();

    /** The prompt's length, which is an estimate if it was not tokenized. */
    int promptTokens();

    /** How many of the prompt's leading tokens the worker should find on its GPU. */
    int cachedTokens();

    /** The requests that the worker is running or has waiting, whoever sent them. */
    int requests();

    /** How long the prefill that is queued on the worker should take. */
    double queueSeconds();

    /** The share of the worker's KV cache that those requests need. It passes 1 when some must wait for room. */
    double kvCacheUsage();
}
