package io.warmpath.router;

/** Work on a small request. An executor can keep threads for these, so that they never wait behind large prompts. */
public interface LightTask extends Runnable {
    /** The largest body that counts as small. It takes about a millisecond. */
    int MAX_BODY_BYTES = 64 << 10;

    /** The task, marked as light if its request is small. */
    static Runnable ifSmall(int bodyBytes, Runnable task) {
        return bodyBytes <= MAX_BODY_BYTES ? (LightTask) task::run : task;
    }
}
