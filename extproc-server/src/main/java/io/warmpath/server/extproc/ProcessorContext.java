package io.warmpath.server.extproc;

import io.warmpath.api.Router;
import io.warmpath.server.observe.RequestMetrics;
import org.jspecify.annotations.Nullable;

/** What all streams share. */
public record ProcessorContext(
        Router router,
        ByteBudget budget,
        int maxBodyBytes,
        boolean decisionHeaders,
        @Nullable String sessionHeader,
        boolean queues,
        int rejectStatus,
        RequestMetrics metrics) {}
