package io.warmpath.server.observe;

import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanBuilder;
import io.opentelemetry.api.trace.SpanContext;
import io.opentelemetry.api.trace.TraceFlags;
import io.opentelemetry.api.trace.TraceState;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.context.Context;
import io.opentelemetry.exporter.otlp.http.trace.OtlpHttpSpanExporter;
import io.opentelemetry.sdk.resources.Resource;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.export.BatchSpanProcessor;
import java.net.URI;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Exports a span for each decision whose request is in a sampled trace. Past 2,048 waiting spans, they are dropped. */
final class Spans implements AutoCloseable {
    private final SdkTracerProvider provider;
    private final Tracer tracer;

    Spans(URI collector) {
        provider = SdkTracerProvider.builder()
                .setResource(Resource.create(Attributes.of(AttributeKey.stringKey("service.name"), "warmpath")))
                .addSpanProcessor(BatchSpanProcessor.builder(OtlpHttpSpanExporter.builder()
                                .setEndpoint(collector.toString())
                                .build())
                        .setScheduleDelay(Duration.ofSeconds(1))
                        .build())
                .build();
        tracer = provider.get("warmpath");
    }

    void record(DecisionRecord decision) {
        String header = decision.ids().traceparent();
        if (header.isEmpty()) {
            return;
        }
        SpanContext parent = SpanContext.createFromRemoteParent(
                decision.ids().traceId(),
                header.substring(36, 52),
                TraceFlags.fromHex(header, 53),
                TraceState.getDefault());
        if (!parent.isValid() || !parent.isSampled()) {
            return;
        }
        SpanBuilder span = tracer.spanBuilder("warmpath.route")
                .setParent(Context.root().with(Span.wrap(parent)))
                .setStartTimestamp(decision.time()
                        .minusMillis(decision.queueMillis())
                        .minusNanos(decision.routingMicros() * 1000));
        decision.fields().forEach((name, value) -> {
            if (value instanceof Number number) {
                span.setAttribute("warmpath." + name, number.longValue());
            } else {
                span.setAttribute("warmpath." + name, value.toString());
            }
        });
        span.startSpan().end(decision.time());
    }

    @Override
    public void close() {
        provider.shutdown().join(2, TimeUnit.SECONDS);
    }
}
