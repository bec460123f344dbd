package io.warmpath.simulation.worker;

/** Daemon threads, so that a worker left open never keeps a JVM alive. */
final class WorkerThreads {
    private WorkerThreads() {}

    static Thread create(String job, Runnable body) {
        Thread thread = new Thread(body, "simulated-worker-" + job);
        thread.setDaemon(true);
        return thread;
    }

    static void start(String job, Runnable body) {
        create(job, body).start();
    }
}
