package io.warmpath.settings;

/** The policies that a user can choose from. */
public enum PolicyName {
    WARMPATH
}
