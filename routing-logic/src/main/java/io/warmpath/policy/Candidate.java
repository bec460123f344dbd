package io.warmpath.policy;

/**
 * One worker as it stands for one request.
 *
 * @param uncachedTokens the prefill that the request would need there
 * @param queuedTokens the prefill that it would wait for
 * @param requests those running or waiting there, whoever sent them
 * @param tailAgeNanos how long its evicted blocks had lain unused; negative while it has evicted none
 */
public record Candidate(double uncachedTokens, double queuedTokens, int requests, long tailAgeNanos) {}
