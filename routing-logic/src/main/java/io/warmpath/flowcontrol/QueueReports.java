package io.warmpath.flowcontrol;

import io.warmpath.time.TimeSource;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Sends a report of each model's queues for as long as anything waits there. Guarded by the flow-control lock. */
final class QueueReports {
    private static final long INTERVAL_NANOS = Duration.ofMillis(50).toNanos();

    private final Object flowControlLock;
    private final TimeSource time;
    private final Set<ModelQueues> due = new LinkedHashSet<>();
    private @Nullable Consumer<QueueReport> replicas;

    QueueReports(Object flowControlLock, TimeSource time) {
        this.flowControlLock = flowControlLock;
        this.time = time;
    }

    void sendTo(@Nullable Consumer<QueueReport> replicas) {
        this.replicas = replicas;
    }

    boolean isOn() {
        return replicas != null;
    }

    /** A request has joined the model's queues. */
    void changed(ModelQueues model) {
        if (isOn() && due.add(model) && due.size() == 1) {
            time.schedule(INTERVAL_NANOS, this::send);
        }
    }

    /** The last report of a model says that its queues are empty. */
    private void send() {
        synchronized (flowControlLock) {
            Consumer<QueueReport> to = replicas;
            if (to != null) {
                due.forEach(model -> to.accept(model.report(time.nanoTime())));
            }
            due.removeIf(model -> to == null || model.size() == 0);
            if (!due.isEmpty()) {
                time.schedule(INTERVAL_NANOS, this::send);
            }
        }
    }
}
