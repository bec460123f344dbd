package io.warmpath.server.extproc;

import org.jspecify.annotations.Nullable;

import io.warmpath.api.Router;
import io.warmpath.server.observe.RequestMetrics;

/** What all streams share. */
public record ProcessorContext(
        Router router, ByteBudget budget, int maxBodyBytes, boolean decisionHeaders, @Nullable String sessionHeader, RequestMetrics metrics) {}
