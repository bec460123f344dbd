package io.warmpath.server.status;

/** What a path of the status port answers. */
record Answer(int status, String contentType, String body) {
    static Answer text(int status, String text) {
        return new Answer(status, "text/plain; charset=utf-8", text + "\n");
    }
}
