package io.warmpath.server.discovery;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.config.EventPorts;
import io.warmpath.server.config.Member;
import io.warmpath.server.config.Members;
import io.warmpath.server.config.WorkerConfig;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;

class DiscoveryTest {
    private static final EventPorts PORTS = new EventPorts(5557, 0, false, false, new WorkerConfig.Unset(true, true));

    private static Pod pod(String name, String ip, String role, boolean ready, boolean terminating) {
        return new PodBuilder()
                .withNewMetadata()
                .withName(name)
                .withUid(name)
                .addToLabels("llm-d.ai/role", role)
                .withDeletionTimestamp(terminating ? "2026-01-01T00:00:00Z" : null)
                .endMetadata()
                .withNewStatus()
                .withPhase("Running")
                .withPodIP(ip)
                .addNewCondition()
                .withType("Ready")
                .withStatus(ready ? "True" : "False")
                .endCondition()
                .endStatus()
                .build();
    }

    @Test
    void podsBecomeMembersByTheirStateAndRole() {
        List<Pod> pods = List.of(
                pod("going", "10.0.0.1", "decode", true, true),
                pod("coming", "10.0.0.1", "prefill-decode", true, false),
                pod("loading", "10.0.0.2", "decode", false, false),
                pod("unscheduled", null, "decode", false, false),
                pod("encoder", "10.0.0.3", "encode", true, false),
                pod("prefiller", "10.0.0.4", "prefill", true, true));

        assertThat(Pods.members(pods, List.of(8000), PORTS))
                .map(member -> member.pod() + " " + member.worker().role() + " " + member.draining())
                .containsExactly("coming DECODE false", "loading DECODE true", "prefiller PREFILL true");
    }

    @Test
    void eachPortOfAPodHasItsOwnEvents() {
        assertThat(Pods.members(List.of(pod("a", "10.0.0.1", "", true, false)), List.of(8000, 8001), PORTS))
                .map(member -> member.worker().events().endpoint().getPort())
                .containsExactly(5557, 5558);
    }

    @Test
    void aPodMayServeOnOnlySomeOfItsPoolsPorts() {
        Pod pod = pod("a", "10.0.0.1", "", true, false);
        pod.getMetadata().setAnnotations(Map.of("inference.networking.k8s.io/active-ports", "8002, 8000"));
        assertThat(Pods.members(List.of(pod), List.of(8000, 8001, 8002), PORTS))
                .map(member -> member.worker().address().getPort())
                .containsExactly(8000, 8002);
    }

    @Test
    void aFailedLookUpKeepsTheLastAddresses() throws Exception {
        Iterator<List<String>> answers = List.of(
                        List.of("10.0.0.1", "fd00::1"), List.<String>of(), List.of("10.0.0.2", "10.0.0.1"))
                .iterator();
        BlockingQueue<List<Member>> reports = new LinkedBlockingQueue<>();
        DnsDiscovery.Resolver resolver = host -> {
            List<String> answer = answers.next();
            if (answer.isEmpty()) {
                throw new UnknownHostException(host);
            }
            return answer.stream().map(Addresses::host).toArray(InetAddress[]::new);
        };
        Discovery discovery = new DnsDiscovery(new Members.ByDns("vllm", 8000), PORTS, resolver, reports::add);
        try (discovery) {
            assertThat(reports.take())
                    .map(member -> Addresses.text(member.worker().address()))
                    .containsExactly("10.0.0.1:8000");
            assertThat(reports.take()).hasSize(2);
        }
    }
}
