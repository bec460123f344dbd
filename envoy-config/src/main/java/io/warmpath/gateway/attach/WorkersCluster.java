package io.warmpath.gateway.attach;

import static java.util.stream.Collectors.joining;

import io.warmpath.gateway.Balancers;
import io.warmpath.gateway.EnvoyVersion;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** The user's cluster of workers: its members, and how it balances. */
record WorkersCluster(YamlDocument document, YamlNode node) {
    private static final Set<String> POLICIES = Set.of("round_robin", "least_request", "random", "ring_hash", "maglev");

    /** Each as {@code HOST:PORT}, without those kept for failover. Empty if the file does not list them. */
    List<String> members() {
        return node.at("load_assignment", "endpoints")
                .items()
                .filter(locality -> locality.at("priority").text.matches("0?"))
                .flatMap(locality -> locality.at("lb_endpoints").items())
                .map(member -> member.at("endpoint", "address", "socket_address"))
                .filter(YamlNode::exists)
                .map(socket -> {
                    String host = socket.at("address").text;
                    return (host.contains(":") ? "[" + host + "]" : host) + ":" + socket.at("port_value").text;
                })
                .distinct()
                .toList();
    }

    boolean speaksTls() {
        return node.at("transport_socket", "typed_config", "@type").text.endsWith("UpstreamTlsContext");
    }

    /** Puts Warmpath's choice before the cluster's own balancer, whose name it returns. */
    String obeyWarmpath(YamlEditor editor, EnvoyVersion version) {
        requireSteerable();
        YamlNode policies = node.at("load_balancing_policy", "policies");
        if (policies.exists()) {
            if (document.usesOf(policies) > 1) {
                throw document.refusal(
                        policies,
                        "an alias shares this load_balancing_policy with another cluster. Give this cluster its own copy.");
            }
            String own =
                    policies.items().map(policy -> "- " + policy.json() + "\n").collect(joining());
            editor.insert(policies, 0, Balancers.overrideHostItem(version, own));
            return "a copy of its own policy";
        }
        String name =
                node.at("lb_policy").exists() ? node.at("lb_policy").text.toLowerCase(Locale.ROOT) : "round_robin";
        if (!POLICIES.contains(name)) {
            throw document.refusal(
                    node.at("lb_policy"),
                    "lb_policy " + node.at("lb_policy").text + " cannot be steered. Use one of "
                            + String.join(", ", new TreeSet<>(POLICIES)).toUpperCase(Locale.ROOT) + ".");
        }
        Map<String, String> settings = new LinkedHashMap<>();
        node.at(name + "_lb_config")
                .entries
                .forEach(setting -> settings.put(setting.key(), setting.value().json()));
        editor.append(node, Balancers.overrideHost(version, Balancers.policy(name, settings)));
        return name.toUpperCase(Locale.ROOT);
    }

    void stopObeying(YamlEditor editor) {
        YamlNode policies = node.at("load_balancing_policy", "policies");
        if (policies.entries.isEmpty()
                || !policies.entries
                        .get(0)
                        .value()
                        .at("typed_extension_config", "name")
                        .text
                        .endsWith(".override_host")) {
            return;
        }
        if (policies.entries.size() == 1) {
            editor.remove(node, entry -> YamlNode.isField(entry.key(), "load_balancing_policy"));
        } else {
            editor.remove(policies, policies.entries.get(0)::equals);
        }
    }

    private void requireSteerable() {
        String type = node.at("type").text.toUpperCase(Locale.ROOT);
        YamlNode custom = node.at("cluster_type", "typed_config");
        if (type.equals("LOGICAL_DNS")
                || custom.at("all_addresses_in_single_endpoint").text.equals("true")) {
            throw document.refusal(
                    node,
                    "a LOGICAL_DNS cluster has one member, so there is no worker to choose. Make it STRICT_DNS, with a name that has every worker's address.");
        } else if (type.equals("ORIGINAL_DST")
                || (node.at("cluster_type").exists() && !custom.at("@type").text.endsWith(".DnsCluster"))) {
            throw document.refusal(
                    node,
                    "this kind of cluster does not list workers. Name a STATIC, STRICT_DNS or EDS cluster that does.");
        } else if (node.at("load_assignment").exists() && members().isEmpty()) {
            throw document.refusal(
                    node,
                    "the cluster has no member with an IP address or a host name, by which Warmpath names workers.");
        } else if (node.at("lb_subset_config").exists()) {
            throw document.refusal(
                    node.at("lb_subset_config"),
                    "Warmpath would choose workers outside a route's subset. Give each subset a cluster of its own, and attach those.");
        }
        for (String key :
                List.of("zone_aware_lb_config", "locality_weighted_lb_config", "consistent_hashing_lb_config")) {
            if (node.at("common_lb_config", key).exists()) {
                throw document.refusal(
                        node.at("common_lb_config", key),
                        "Envoy refuses common_lb_config." + key
                                + " beside the policy that steers. Move it into the cluster's load_balancing_policy, which is then kept as the fallback.");
            }
        }
    }
}
