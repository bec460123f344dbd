package io.warmpath.prompt.image;

/** In pixels, each at least 1. EXIF's rotation is not applied, since it changes no model's count of tokens. */
public record ImageSize(int width, int height) {}
