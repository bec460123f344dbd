package io.warmpath.fleet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.api.WorkerHandle;
import io.warmpath.api.WorkerSpec;
import io.warmpath.engine.registry.Engines;
import io.warmpath.index.events.StoredBlocks;
import io.warmpath.index.events.Tier;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A worker that an embedding program describes and reports on, where the server would poll it and follow its events. */
public final class ReportedWorker implements WorkerHandle {
    private final Fleet fleet;
    private final Worker worker;

    @GuardedBy("this")
    private boolean removed;

    public ReportedWorker(Fleet fleet, WorkerSpec spec, TokenSource tokens) {
        WorkerProfile profile = new WorkerProfile(
                Engines.parse(spec.engine()),
                List.of(spec.model()),
                spec.adapters(),
                tokens,
                spec.blockSize(),
                spec.capacityTokens(),
                true);
        this.fleet = fleet;
        this.worker = fleet.add(new WorkerId(spec.address(), spec.rank()));
        worker.neverGoStale();
        worker.reportHealth(Health.HEALTHY, 0);
        fleet.describe(worker, profile, 0);
    }

    @Override
    public void setHealthy(boolean healthy) {
        worker.reportHealth(healthy ? Health.HEALTHY : Health.FAILING, 0);
    }

    @Override
    public synchronized void blocksStored(
            long[] blockHashes, OptionalLong parentHash, int[] tokens, @Nullable String adapter) {
        int blockSize = worker.profile().blockSize();
        if (tokens.length != (long) blockHashes.length * blockSize) {
            throw new IllegalArgumentException(
                    blockHashes.length + " blocks of " + blockSize + " cannot have " + tokens.length + " tokens");
        }
        if (!removed) {
            Long parent = parentHash.isPresent() ? parentHash.getAsLong() : null;
            worker.blocks()
                    .store(new StoredBlocks(
                            blockHashes.clone(),
                            parent,
                            tokens,
                            blockSize,
                            Tier.GPU,
                            StoredBlocks.NO_GROUP,
                            adapter,
                            null,
                            null));
        }
    }

    @Override
    public void blocksRemoved(long[] blockHashes) {
        worker.blocks().remove(blockHashes, Tier.GPU, StoredBlocks.NO_GROUP);
    }

    @Override
    public void allBlocksCleared() {
        worker.blocks().clear();
        worker.restarted();
    }

    @Override
    public synchronized void remove() {
        if (!removed) {
            removed = true;
            fleet.remove(worker);
        }
    }
}
