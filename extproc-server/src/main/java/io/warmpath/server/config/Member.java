package io.warmpath.server.config;

import java.util.List;

/**
 * One server of a pool, as discovery last saw it.
 *
 * @param pod its name in Kubernetes, or empty
 * @param uid distinguishes it from an earlier pod with the same name and address
 * @param draining whether it should finish its requests and get no more
 */
public record Member(WorkerConfig worker, String pod, String uid, boolean draining) {
    public static List<Member> allOf(List<WorkerConfig> workers) {
        return workers.stream().map(worker -> new Member(worker, "", "", false)).toList();
    }

    /** Whether both are the same engine process, so that what is known of its cache still holds. */
    public boolean isSameServer(Member other) {
        return worker.equals(other.worker) && uid.equals(other.uid);
    }
}
