package io.warmpath.e2e;

import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Conversation;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.e2e.harness.Server;
import io.warmpath.e2e.harness.Shared;
import io.warmpath.e2e.harness.Workers;
import io.warmpath.gateway.BodyMode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Runs its subclass's tests in both body modes, on one deployment with eight scripted workers. After each, no load,
 * stream or byte may be left, and Envoy may not have failed open. The workers must stay healthy.
 */
@ParameterizedClass
@EnumSource(BodyMode.class)
@ExtendWith(Shared.class)
abstract class OnScriptedWorkers {
    static final int MIB = 1 << 20;
    static final int MAX_BODY_BYTES = 32 * MIB;
    static final int BUDGET_BYTES = 320 * MIB;

    static final class Stack implements Shared.Fixture {
        final ScriptedWorkers workers = new ScriptedWorkers(8);
        final Deployment deployment =
                new Deployment("workers:\n" + workers.entries() + "limits: {held_mib: " + BUDGET_BYTES / MIB + "}\n");

        Stack() throws Exception {
            deployment.awaitUsable(workers.names());
        }

        @Override
        public void close() {
            deployment.close();
            workers.close();
        }
    }

    @Parameter
    BodyMode mode;

    ScriptedWorkers workers;
    Deployment deployment;
    Server server;
    Client client;

    @BeforeEach
    void join(Stack stack) throws Exception {
        workers = stack.workers;
        deployment = stack.deployment;
        server = deployment.server();
        client = deployment.client(mode);
    }

    @AfterEach
    void leaveClean() throws Exception {
        try {
            deployment.assertLeftClean();
        } finally {
            workers.reset();
        }
    }

    /** A valid chat request of exactly this length, whose text is quick to tokenize. */
    static String chatOfBytes(int length) {
        String start = "{\"model\":\"" + Workers.MODEL + "\",\"messages\":[{\"role\":\"user\",\"content\":\""
                + Conversation.freshWords(40) + "\"}],\"padding\":\"";
        StringBuilder body = new StringBuilder(length).append(start);
        // A count, so that a lost, repeated or swapped chunk changes the bytes.
        for (int count = 0; body.length() < length; count++) {
            body.append(count).append(' ');
        }
        body.setLength(length - 2);
        return body.append("\"}").toString();
    }
}
