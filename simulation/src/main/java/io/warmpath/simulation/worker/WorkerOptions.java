package io.warmpath.simulation.worker;

import io.warmpath.prompt.PromptEncoder;
import io.warmpath.simulation.engine.EngineSpec;
import java.net.InetSocketAddress;

/**
 * How to run a {@link SimulatedWorker}. A port of 0 means any free one.
 *
 * @param root what {@code /v1/models} gives as the model's origin: a hub name or a folder
 * @param address where it serves HTTP; events and replay are on the same host
 */
public record WorkerOptions(
        String model,
        String root,
        PromptEncoder encoder,
        EngineSpec engine,
        EventEncoding encoding,
        InetSocketAddress address,
        int eventPort,
        int replayPort) {

    /** A worker of the default size and speed, on free loopback ports. */
    @SuppressWarnings("AddressSelection") // A literal has one address.
    public static WorkerOptions of(String model, PromptEncoder encoder) {
        InetSocketAddress loopback = new InetSocketAddress("127.0.0.1", 0);
        return new WorkerOptions(model, model, encoder, EngineSpec.DEFAULT, EventEncoding.MAP, loopback, 0, 0);
    }

    public WorkerOptions withRoot(String root) {
        return new WorkerOptions(model, root, encoder, engine, encoding, address, eventPort, replayPort);
    }

    public WorkerOptions withEngine(EngineSpec engine) {
        return new WorkerOptions(model, root, encoder, engine, encoding, address, eventPort, replayPort);
    }

    /** With the ports of a worker that was closed, this restarts it. */
    public WorkerOptions withPorts(InetSocketAddress address, int eventPort, int replayPort) {
        return new WorkerOptions(model, root, encoder, engine, encoding, address, eventPort, replayPort);
    }
}
