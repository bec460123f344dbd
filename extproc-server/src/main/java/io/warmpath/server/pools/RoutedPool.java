package io.warmpath.server.pools;

import com.fasterxml.jackson.databind.JsonNode;
import io.warmpath.router.DefaultRouter;
import java.util.Map;

/** What a request needs of its pool. */
public interface RoutedPool {
    DefaultRouter router();

    /** What its workers list at {@code /v1/models}, by name. */
    Map<String, JsonNode> modelCards();

    /** Whether its workers let web pages of any origin read their answers. */
    boolean allowsAnyOrigin();
}
