package io.warmpath.server.config;

import io.warmpath.fleet.Role;
import io.warmpath.settings.InvalidSettingException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Builds the workers from the file or the flag, and checks that no two share an address or an event endpoint. */
final class WorkerList {
    static final int MAX_WORKERS = 4096;

    private static final String ENDPOINT = "HOST:PORT, a port on the worker's host, or none";

    /** A worker, and where the user named its event endpoint, if they did. */
    private record Entry(WorkerConfig worker, @Nullable Setting ownEndpoint) {}

    private final EventPorts ports;
    private final Path file;
    private final Map<InetSocketAddress, Entry> entries = new LinkedHashMap<>();
    private final Set<String> warnings = new LinkedHashSet<>();

    WorkerList(EventPorts ports, Path file) {
        this.ports = ports;
        this.file = file;
    }

    /** One pool's workers, none of which may be in a list read before. */
    List<WorkerConfig> read(Setting list) {
        int before = entries.size();
        list.items().forEach(this::add);
        return withOwnEventEndpoints(before);
    }

    /** The flag's workers. The list that they replace must still be valid. Call before {@link #read}. */
    List<WorkerConfig> ofFlag(List<String> given, Setting replaced) {
        replaced.items().forEach(this::add);
        entries.clear();
        try {
            given.stream()
                    .filter(text -> !text.isBlank())
                    .forEach(text -> add(ports.workerAt(newAddress(text), Role.DECODE), null));
        } catch (InvalidSettingException e) {
            throw new InvalidSettingException("--workers: " + e.getMessage());
        }
        return withOwnEventEndpoints(0);
    }

    List<String> warnings() {
        return List.copyOf(warnings);
    }

    private void add(Setting item) {
        if (!item.isMapping()) {
            add(ports.workerAt(item.parsed("HOST:PORT", this::newAddress), Role.DECODE), null);
            return;
        }
        Function<String, Setting> keys = item.section(
                "address",
                "role",
                "kv_events",
                "kv_events_listen",
                "kv_replay",
                "models",
                "tokenizer",
                "template",
                "chat_template_kwargs");
        InetSocketAddress address = keys.apply("address").parsed("the worker's HOST:PORT", this::newAddress);
        Setting dial = keys.apply("kv_events");
        Setting listen = keys.apply("kv_events_listen");
        if (dial.isSet() && listen.isSet()) {
            throw listen.error("an engine either binds (kv_events) or dials us (kv_events_listen); keep one");
        }
        InetSocketAddress endpoint = listen.isSet()
                ? listen.parsed("our HOST:PORT", Addresses::parse)
                : endpoint(dial, address, ports.events());
        InetSocketAddress replay = endpoint(keys.apply("kv_replay"), address, ports.replay());
        Role role = keys.apply("role").isSet() ? keys.apply("role").oneOf(Role.class) : Role.DECODE;
        List<String> models = keys.apply("models").items().stream()
                .map(name -> name.scalar("a model's name"))
                .toList();
        WorkerConfig.Events events = ports.permit(endpoint, listen.isSet(), replay);
        Setting ownEndpoint = listen.isSet() ? listen : dial.isSet() ? dial : null;
        add(
                new WorkerConfig(
                        address,
                        role,
                        events,
                        models,
                        ModelConfig.read(keys, file),
                        new WorkerConfig.Unset(
                                ports.unset().events() && ownEndpoint == null,
                                ports.unset().replay()
                                        && !keys.apply("kv_replay").isSet())),
                ownEndpoint);
    }

    private void add(WorkerConfig worker, @Nullable Setting ownEndpoint) {
        entries.put(worker.address(), new Entry(worker, ownEndpoint));
    }

    private InetSocketAddress newAddress(String text) {
        InetSocketAddress address = resolvedOrNot(text);
        if (!address.isUnresolved() && address.getAddress().isAnyLocalAddress()) {
            throw new InvalidSettingException("'" + text + "' names no host; for this one, write 127.0.0.1");
        }
        if (entries.containsKey(address)) {
            throw new InvalidSettingException("worker " + Addresses.text(address) + " is listed twice");
        }
        if (entries.size() == MAX_WORKERS) {
            throw new InvalidSettingException("at most " + MAX_WORKERS + " workers are allowed");
        }
        return address;
    }

    /** A worker that is down may have no name either, as under Compose or a StatefulSet. */
    private InetSocketAddress resolvedOrNot(String text) {
        InetSocketAddress address = Addresses.parseAllowingUnresolved(text);
        if (address.isUnresolved()) {
            warnings.add(
                    "The name '" + address.getHostString() + "' has no address. Its worker joins when it has one.");
        }
        return address;
    }

    private @Nullable InetSocketAddress endpoint(Setting setting, InetSocketAddress worker, int defaultPort) {
        if (!setting.isSet() || setting.scalar(ENDPOINT).matches("\\d+")) {
            return EventPorts.onHost(worker, setting.number(0, 65535, defaultPort));
        }
        return setting.scalar(ENDPOINT).equalsIgnoreCase("none")
                ? null
                : setting.parsed(ENDPOINT, text -> resolvedOrNot(text.replaceFirst("(?i)^tcp://", "")));
    }

    /** Stops using shared endpoints: crediting one worker's events to another is worse than having no events. */
    private List<WorkerConfig> withOwnEventEndpoints(int skipped) {
        Map<InetSocketAddress, Integer> users = new HashMap<>();
        Set<InetSocketAddress> named = new HashSet<>();
        for (Entry entry : entries.values()) {
            WorkerConfig.Events events = entry.worker().events();
            if (events == null) {
                continue;
            }
            users.merge(events.endpoint(), 1, Integer::sum);
            if (events.replay() != null) {
                users.merge(events.replay(), 1, Integer::sum);
            }
            if (entry.ownEndpoint() != null && !named.add(events.endpoint())) {
                throw entry.ownEndpoint().error("another worker has this endpoint; each needs its own");
            }
        }
        List<WorkerConfig> workers = new ArrayList<>();
        for (Entry entry : entries.values().stream().skip(skipped).toList()) {
            WorkerConfig worker = entry.worker();
            WorkerConfig.Events events = worker.events();
            if (events != null && entry.ownEndpoint() == null && isShared(events.endpoint(), users, "kv_events")) {
                events = null;
            } else if (events != null && events.replay() != null && isShared(events.replay(), users, "kv_replay")) {
                events = new WorkerConfig.Events(events.endpoint(), events.engineDials(), null);
            }
            workers.add(worker.withEvents(events));
        }
        return List.copyOf(workers);
    }

    private boolean isShared(InetSocketAddress endpoint, Map<InetSocketAddress, Integer> users, String key) {
        if (users.getOrDefault(endpoint, 0) < 2) {
            return false;
        }
        warnings.add("Several workers would share " + Addresses.text(endpoint) + " as their " + key
                + " endpoint, so it is not used. Unless the engines name their own, give each its '" + key
                + "' in a --config file.");
        return true;
    }
}
