package io.warmpath.server.status;

/**
 * Something that an engineer should know, and what to do about it.
 *
 * @param isUrgent whether requests fail or may fail; otherwise they are only placed less well
 */
record Problem(boolean isUrgent, String what, String fix) {}
