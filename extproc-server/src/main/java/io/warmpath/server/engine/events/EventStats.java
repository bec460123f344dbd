package io.warmpath.server.engine.events;

/**
 * One stream's counts since it was opened.
 *
 * @param batches messages applied, live or replayed
 * @param events stores, removals and clears that were decoded
 * @param undecodable events or messages skipped because they made no sense
 * @param oversized events or messages skipped because they passed a limit
 * @param gaps times that sequence numbers were missed
 * @param replays requests sent to the replay socket
 * @param restarts times that the engine was seen, or had to be assumed, to have restarted
 * @param orphanStores stores whose parent was unknown when they came
 * @param droppedBatches messages dropped from a full backlog, to be replayed instead
 * @param backlogBytes bytes now received and not yet applied
 */
public record EventStats(
        long batches,
        long events,
        long undecodable,
        long oversized,
        long gaps,
        long replays,
        long restarts,
        long orphanStores,
        long droppedBatches,
        long backlogBytes) {}
