package io.warmpath.server.extproc;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.primitives.Doubles;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpHeaders;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;
import io.warmpath.api.QueueHints;
import io.warmpath.router.AdmissionHints;
import io.warmpath.server.config.PoolConfig;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.config.TenantConfig;
import io.warmpath.server.config.TenantConfig.Trust;
import io.warmpath.server.observe.RequestIds;
import io.warmpath.settings.AdmissionSettings;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a request's headers and Envoy's metadata say about routing it. Metadata is the operator's word, and wins. Headers
 * are the client's, and count only where they are trusted.
 *
 * @param poolIsFixed whether metadata names the pool, so that the model cannot choose another
 * @param subset the only endpoints that it may go to
 * @param hasWorkersKey whether the workers would let it in, as far as we know
 */
record RequestAttributes(
        String pool,
        boolean poolIsFixed,
        @Nullable String session,
        @Nullable Set<String> subset,
        QueueHints hints,
        AdmissionHints admission,
        @Nullable String modelRewrite,
        boolean hasWorkersKey,
        RequestIds ids) {
    private static final String NAMESPACE = "warmpath";
    static final String ATTRIBUTES = "envoy.filters.http.ext_proc";
    private static final List<String> SUBSET = List.of("envoy.lb.subset_hint", "x-gateway-destination-endpoint-subset");

    /** For a filter that is set to skip headers. */
    static final RequestAttributes UNSEEN = new RequestAttributes(
            PoolConfig.DEFAULT, false, null, null, QueueHints.NONE, AdmissionHints.NONE, null, false, RequestIds.NONE);

    static RequestAttributes of(
            ProcessingRequest message,
            StreamOptions options,
            ServerConfig config,
            Predicate<@Nullable String> admitsToWorkers) {
        HttpHeaders headers = message.getRequestHeaders();
        String sessionHeader = config.routing().affinity().sessionHeader();
        String fixed = options.fixedPool() != null ? options.fixedPool() : operators("pool", message);
        String pool = options.pool() != null ? options.pool() : fixed;
        return new RequestAttributes(
                Objects.requireNonNullElse(pool, PoolConfig.DEFAULT),
                pool != null && options.pool() == null,
                sessionHeader == null ? null : first(headers, sessionHeader),
                subset(message),
                hints(message, config.tenants()),
                admissionHints(headers, config),
                config.tenants().trusts(Trust.MODEL_REWRITE)
                        ? first(headers, "x-llm-d-model-name-rewrite", "x-gateway-model-name-rewrite")
                        : null,
                admitsToWorkers.test(first(headers, "authorization")),
                RequestIds.of(first(headers, "x-request-id"), first(headers, "traceparent")));
    }

    /** The sessions' headers are those of Claude Code, Codex, OpenCode and Dynamo. */
    private static AdmissionHints admissionHints(HttpHeaders headers, ServerConfig config) {
        String conversation = config.routing().admission().admitsSessions()
                ? first(headers, "x-claude-code-session-id", "session-id", "x-session-affinity", "x-dynamo-session-id")
                : null;
        String goal = config.tenants().trusts(Trust.FIRST_TOKEN_GOAL) ? first(headers, "x-llm-d-slo-ttft-ms") : null;
        Double millis = goal == null ? null : Doubles.tryParse(goal);
        boolean valid = millis != null && millis > 0 && millis <= AdmissionSettings.LONGEST_GOAL.toMillis();
        return new AdmissionHints(
                conversation, millis != null && valid ? Duration.ofNanos((long) (millis * 1e6)) : null);
    }

    private static QueueHints hints(ProcessingRequest message, TenantConfig tenants) {
        HttpHeaders headers = message.getRequestHeaders();
        String assigned = operators("policy_class", message);
        String asked = null;
        if (tenants.trusts(Trust.CLASS)) {
            asked = first(headers, "x-warmpath-policy-class", "x-dynamo-meta-policy-class");
            if (assigned == null && asked == null) {
                // llm-d serves an objective that it does not know, so this must not be refused either.
                assigned = first(headers, "x-llm-d-inference-objective", "x-gateway-inference-objective");
            }
        }
        String tenant = tenant(message, tenants);
        if (!tenants.trusts(Trust.PRIORITY)) {
            return new QueueHints(asked, assigned, tenant, 0, 0L); // which also overrides the body's
        }
        String priority = first(headers, "x-dynamo-request-priority");
        String strictPriority = first(headers, "x-dynamo-request-strict-priority");
        return new QueueHints(
                asked,
                assigned,
                tenant,
                priority == null ? null : Ints.tryParse(priority),
                strictPriority == null || strictPriority.startsWith("-") ? null : Longs.tryParse(strictPriority));
    }

    private static @Nullable String tenant(ProcessingRequest message, TenantConfig tenants) {
        String tenant = operators("tenant", message);
        for (int i = 0; tenant == null && i < tenants.metadata().size(); i++) {
            tenant = text(metadata(tenants.metadata().get(i), message));
        }
        return tenant == null && tenants.trusts(Trust.TENANT)
                ? first(message.getRequestHeaders(), "x-llm-d-inference-fairness-id", "x-gateway-inference-fairness-id")
                : tenant;
    }

    /** Gateways send it as a list, or as one text with commas. */
    private static @Nullable Set<String> subset(ProcessingRequest message) {
        Value hint = metadata(SUBSET, message);
        if (!hint.hasListValue() && !hint.hasStringValue()) {
            return null;
        }
        return Stream.concat(Stream.of(hint), hint.getListValue().getValuesList().stream())
                .flatMap(item ->
                        Splitter.on(',').trimResults().omitEmptyStrings().splitToStream(item.getStringValue()))
                .collect(Collectors.toUnmodifiableSet());
    }

    /** From the route's metadata, which Envoy sends as an attribute, or else from an earlier filter's. */
    private static @Nullable String operators(String key, ProcessingRequest message) {
        String onRoute = text(message.getAttributesOrDefault(ATTRIBUTES, Struct.getDefaultInstance())
                .getFieldsOrDefault(
                        "xds.route_metadata.filter_metadata." + NAMESPACE + "." + key, Value.getDefaultInstance()));
        return onRoute != null ? onRoute : text(metadata(List.of(NAMESPACE, key), message));
    }

    private static Value metadata(List<String> place, ProcessingRequest message) {
        Struct within =
                message.getMetadataContext().getFilterMetadataOrDefault(place.get(0), Struct.getDefaultInstance());
        Value value = Value.getDefaultInstance();
        for (String key : place.subList(1, place.size())) {
            value = within.getFieldsOrDefault(key, Value.getDefaultInstance());
            within = value.getStructValue();
        }
        return value;
    }

    /** A token's claim may be a number. */
    private static @Nullable String text(Value value) {
        return value.hasNumberValue() && Double.isFinite(value.getNumberValue())
                ? BigDecimal.valueOf(value.getNumberValue())
                        .stripTrailingZeros()
                        .toPlainString()
                : Strings.emptyToNull(value.getStringValue());
    }

    private static @Nullable String first(HttpHeaders headers, String... names) {
        for (String name : names) {
            String value = HeaderBlock.valueOf(name, headers);
            if (value != null && !value.isEmpty()) {
                return value;
            }
        }
        return null;
    }
}
