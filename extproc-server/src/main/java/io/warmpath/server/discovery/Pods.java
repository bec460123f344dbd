package io.warmpath.server.discovery;

import com.google.common.base.Splitter;
import com.google.common.net.InetAddresses;
import io.fabric8.kubernetes.api.model.Pod;
import io.warmpath.fleet.Role;
import io.warmpath.server.config.EventPorts;
import io.warmpath.server.config.Member;
import io.warmpath.server.config.WorkerConfig;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Turns Kubernetes pods into a pool's members. */
final class Pods {
    private static final String ROLE_LABEL = "llm-d.ai/role";

    private static final String ACTIVE_PORTS = "inference.networking.k8s.io/active-ports";

    private Pods() {}

    /** If a terminating pod and a new pod have the same address, the pod that is ready gets it. */
    static List<Member> members(List<Pod> pods, List<Integer> serverPorts, EventPorts eventPorts) {
        Map<InetSocketAddress, Member> members = new LinkedHashMap<>();
        for (Pod pod : pods) {
            String role = pod.getMetadata().getLabels().getOrDefault(ROLE_LABEL, "");
            if (!isRunning(pod) || role.equals("encode")) {
                continue;
            }
            InetAddress ip = InetAddresses.forString(pod.getStatus().getPodIP());
            boolean draining = pod.getMetadata().getDeletionTimestamp() != null || !isReady(pod);
            for (int rank = 0; rank < serverPorts.size(); rank++) {
                if (!isActive(pod, serverPorts.get(rank))) {
                    continue;
                }
                WorkerConfig worker = eventPorts.workerAt(
                        new InetSocketAddress(ip, serverPorts.get(rank)),
                        role.endsWith("prefill") ? Role.PREFILL : Role.DECODE);
                // Each port serves one data-parallel rank, whose event port is the first rank's plus the rank.
                WorkerConfig.Events events = worker.events();
                Member member = new Member(
                        worker.withEvents(events == null ? null : events.ofRank(rank)),
                        pod.getMetadata().getName(),
                        pod.getMetadata().getUid(),
                        draining);
                members.merge(worker.address(), member, (one, other) -> one.draining() ? other : one);
            }
        }
        return List.copyOf(members.values());
    }

    private static boolean isActive(Pod pod, int port) {
        String active = pod.getMetadata().getAnnotations().get(ACTIVE_PORTS);
        return active == null
                || Splitter.on(',').trimResults().splitToList(active).contains(Integer.toString(port));
    }

    private static boolean isRunning(Pod pod) {
        return pod.getStatus() != null
                && pod.getStatus().getPodIP() != null
                && "Running".equals(pod.getStatus().getPhase());
    }

    private static boolean isReady(Pod pod) {
        return pod.getStatus().getConditions().stream()
                .anyMatch(condition -> "Ready".equals(condition.getType()) && "True".equals(condition.getStatus()));
    }
}
