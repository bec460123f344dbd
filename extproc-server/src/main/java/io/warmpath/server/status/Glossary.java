package io.warmpath.server.status;

import com.google.common.collect.ImmutableMap;
import io.warmpath.api.Mode;
import io.warmpath.api.Reason;
import java.util.Map;

/** What the codes and headings mean, in a sentence each. */
final class Glossary {
    static final Map<String, String> TERMS = ImmutableMap.<String, String>builder()
            .put(
                    "Cached",
                    "Prompt tokens that the worker did not have to compute. Warmpath expects a number before it sends a request, and the engines count the real one.")
            .put(
                    "Plain balancing",
                    "An estimate for round-robin on the same requests, with simulated caches of the workers' sizes. They are empty when this replica starts, so it is too low at first.")
            .put(
                    "GPU time",
                    "The time that one worker would take to compute the saved tokens, at its learned speed. That speed includes waits for the engine's other work, so on a busy worker this is too high.")
            .put(
                    "Sampled",
                    "Warmpath reads only some responses: a few on each worker, and more while a worker is new or suspect. First tokens and times for each token come from those.")
            .put(
                    "Failed",
                    "Error statuses, error events, broken responses, refused connections and stalls, since this replica first saw the worker.")
            .put(
                    "KV in use",
                    "The share of the cache that running requests hold. The rest keeps prefixes for later requests.")
            .put("Prefill/s", "Prompt tokens that the worker computes in a second, as learned from its responses.")
            .put(
                    "Outcomes",
                    "answered: the response began well. client_error: 4xx. server_error: 429 or 5xx. failed_in_stream and broken_off: the worker failed after it had begun. refused: Warmpath sent the error. no_response: the client left, or the gateway went on without Warmpath.")
            .build();

    private Glossary() {}

    static String of(Mode mode) {
        return switch (mode) {
            case EVENTS -> "Its cache is known from the engine's KV events.";
            case TOKENS -> "Its cache is guessed from the tokens that were sent to it.";
            case TEXT ->
                "Its cache is guessed from the requests' text, for want of a tokenizer that agrees with the engine.";
            case NONE -> "No cache was consulted.";
        };
    }

    static String of(Reason reason) {
        return switch (reason) {
            case PREFIX -> "The worker held the start of the prompt.";
            case LOAD -> "The worker held none of the prompt, and was the best by load.";
            case STORED_RESPONSE -> "The request names a response that this worker keeps.";
            case SESSION -> "The request's session was last on this worker.";
            case DEADLINE -> "Time ran out, so only a part of the prompt was compared.";
            case MALFORMED_JSON -> "The body is not valid JSON, so it was placed by load.";
            case TOO_DEEP -> "The body is nested too deeply, so it was placed by load.";
            case INVALID_REQUEST -> "The body is not a request that the engine would accept, so it was placed by load.";
            case INVALID_TEXT -> "The prompt is not valid Unicode, so it was placed by load.";
            case NO_TEMPLATE -> "The model has no chat template.";
            case TEMPLATE_ERROR -> "The chat template failed on this request.";
            case WORKER_TOKENIZER_ERROR -> "The worker that was asked to tokenize the prompt failed.";
            case UNKNOWN_PATH -> "Warmpath cannot read prompts at this path, so it was placed by load.";
            case NO_BODY -> "The request has no body, so it was placed by load.";
            case COMPRESSED -> "The body is compressed, so it was placed by load.";
            case OVER_BUDGET -> "There was no memory to hold the body, so it was placed by load.";
            case OVERLOADED -> "There was no time or thread to read the body, so it was placed by load.";
            case INTERNAL_ERROR -> "Warmpath failed on this request, and the log says how.";
            case STALE_VIEW -> "No worker was known to be healthy.";
            case UNKNOWN_MODEL -> "No worker serves the model.";
            case NO_HEALTHY_WORKER -> "Every worker of the model is down.";
            case TOO_LARGE -> "The body is over the size limit.";
            case UNKNOWN_CLASS -> "The request names a policy class that does not exist.";
            case REJECTED -> "A queue's limit or a first-token goal turned it away.";
            case AWAITED_WORKER -> "It waited for the model's first worker.";
            case UNKNOWN_POOL -> "The route names a pool that does not exist, so the gateway chose.";
            case UNLISTED_MODEL -> "No worker lists the model, but this one may load it as an adapter.";
            case UNSALTABLE -> "Salts are required, and this body cannot take one.";
            case ROUTER_BUSY -> "The body had to be read, and there was no room for it in time.";
            case UNSUPPORTED_BODY_MODE -> "The gateway's body mode hides the prompt, so it was placed by load.";
            case UNDECIDED -> "The client left, or the gateway stopped waiting, before Warmpath decided.";
            case UNAUTHENTICATED -> "The client lacks the workers' key, so it was placed by load.";
            case PREFILL_FAILED -> "The prefill workers that were tried failed.";
            case UNCHECKABLE -> "The body could not be checked for transfer fields.";
        };
    }
}
