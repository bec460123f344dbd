package io.warmpath.prompt.json;

/** A JSON object's values, and the means to change some of them in its bytes. */
public record Layout(JsonObject values, JsonSplicer splicer) {}
