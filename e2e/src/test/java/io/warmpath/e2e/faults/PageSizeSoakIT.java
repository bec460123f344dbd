package io.warmpath.e2e.faults;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Longs;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Loopback;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.gateway.BodyMode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.msgpack.core.MessageBufferPacker;
import org.msgpack.core.MessagePack;
import org.zeromq.SocketType;
import org.zeromq.ZContext;
import org.zeromq.ZMQ;

/** 100 SGLang workers that each hold five prompts of 100,000 tokens, of which a 1 GiB server learns from events alone. */
@Tag("soak")
class PageSizeSoakIT {
    private static final int WORKERS = 100;
    private static final int PROMPTS_EACH = 5;
    private static final int TOKENS = 100_000;

    /** Not a whole number of blocks, so that joining pages has to carry some over. */
    private static final int PAGES_IN_EVENT = 1000;

    @Test
    @Timeout(900)
    void singleTokenPagesHitAsOftenAsPagesOfSixteen() throws Exception {
        double usual = hitRate(16);
        double single = hitRate(1);
        System.out.printf("Hits: %.4f at page size 16, and %.4f at page size 1.%n", usual, single);
        assertThat(usual).isGreaterThan(0.9);
        assertThat(single).isGreaterThanOrEqualTo(0.98 * usual);
    }

    private static int[] prompt(int number) {
        return new SplittableRandom(number).ints(TOKENS, 100, 40_000).toArray();
    }

    private static double hitRate(int pageSize) throws Exception {
        try (ZContext context = new ZContext();
                ScriptedWorkers workers = new ScriptedWorkers(WORKERS).asSglang(pageSize)) {
            workers.answerWith(call -> call.discardBody().reply(200, "{}"));
            List<ZMQ.Socket> publishers = new ArrayList<>();
            String entries = workers.entries();
            while (publishers.size() < WORKERS) {
                String address = Loopback.name(Loopback.free());
                ZMQ.Socket publisher = context.createSocket(SocketType.XPUB);
                publisher.bind("tcp://" + address);
                publishers.add(publisher);
                entries = entries.replaceFirst("kv_events: none", "kv_events: '" + address + "'");
            }
            // The workers report no usage, so the self-check has nothing to compare.
            try (Deployment deployment = new Deployment.Setup("workers:\n" + entries)
                    .routing("self_check: false")
                    .start()) {
                for (int worker = 0; worker < WORKERS; worker++) {
                    publish(publishers.get(worker), worker, pageSize);
                    long blocks = (worker + 1L) * PROMPTS_EACH * TOKENS / 16;
                    eventually(() -> assertThat(deployment.metrics().sum("warmpath_worker_blocks"))
                            .isEqualTo(blocks));
                }
                long cached = 0;
                for (int number = 0; number < WORKERS * PROMPTS_EACH; number++) {
                    String ids = Arrays.toString(prompt(number)).replace("]", ",7]");
                    Reply reply = deployment
                            .client(BodyMode.BUFFERED)
                            .post("/v1/completions", "{\"model\":\"chat\",\"prompt\":" + ids + "}")
                            .ok();
                    cached += reply.worker().equals(workers.names().get(number / PROMPTS_EACH)) ? TOKENS : 0;
                }
                System.out.println(
                        "At page size " + pageSize + ": " + deployment.server().memory());
                deployment.assertLeftClean();
                return (double) cached / WORKERS / PROMPTS_EACH / TOKENS;
            }
        }
    }

    private static void publish(ZMQ.Socket publisher, int worker, int pageSize) throws IOException {
        assertThat(publisher.recv()).as("a subscription").isNotEmpty();
        long sequence = 0;
        for (int number = worker * PROMPTS_EACH; number < (worker + 1) * PROMPTS_EACH; number++) {
            int[] tokens = prompt(number);
            for (int page = 0; page < TOKENS / pageSize; page += PAGES_IN_EVENT) {
                publisher.sendMore(new byte[0]);
                publisher.sendMore(Longs.toByteArray(sequence++));
                publisher.send(stored(
                        tokens,
                        (long) number << 32,
                        page,
                        Math.min(PAGES_IN_EVENT, TOKENS / pageSize - page),
                        pageSize));
            }
        }
    }

    /** A batch of one event, in which the hash of a page is its number from {@code hashBase} on. */
    private static byte[] stored(int[] tokens, long hashBase, int firstPage, int pages, int pageSize)
            throws IOException {
        try (MessageBufferPacker out = MessagePack.newDefaultBufferPacker()) {
            out.packArrayHeader(2)
                    .packDouble(System.currentTimeMillis() / 1000.0)
                    .packArrayHeader(1);
            out.packArrayHeader(6).packString("BlockStored").packArrayHeader(pages);
            for (int page = firstPage; page < firstPage + pages; page++) {
                out.packLong(hashBase + page + 1);
            }
            (firstPage == 0 ? out.packNil() : out.packLong(hashBase + firstPage)).packArrayHeader(pages * pageSize);
            for (int i = firstPage * pageSize; i < (firstPage + pages) * pageSize; i++) {
                out.packInt(tokens[i]);
            }
            out.packInt(pageSize).packNil();
            return out.toByteArray();
        }
    }
}
