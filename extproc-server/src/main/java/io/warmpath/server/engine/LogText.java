package io.warmpath.server.engine;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;

/** Keeps what a worker says to one short line of a log or a report. */
final class LogText {
    private static final int MAX_CHARACTERS = 500;

    private LogText() {}

    static String of(String text) {
        return CharMatcher.javaIsoControl().replaceFrom(Ascii.truncate(text, MAX_CHARACTERS, "..."), ' ');
    }
}
