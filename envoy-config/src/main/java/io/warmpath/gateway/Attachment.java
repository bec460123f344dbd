package io.warmpath.gateway;

import java.util.List;

/**
 * What {@code attach} prints.
 *
 * @param changes a sentence for each
 */
public record Attachment(String text, List<String> changes, List<String> warnings) {}
