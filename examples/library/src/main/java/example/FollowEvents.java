package example;

import io.warmpath.api.Decision;
import io.warmpath.api.ManagedRouter;
import io.warmpath.api.Placement;
import io.warmpath.api.RouteRequest;
import io.warmpath.api.Router;
import io.warmpath.api.WorkerHandle;
import io.warmpath.api.WorkerSpec;
import java.util.Arrays;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.NullMarked;

/** Routes one prompt with a policy of its own, while the workers' caches and health change. */
@NullMarked
public final class FollowEvents {
    private static final int[] PROMPT = IntStream.range(1000, 1040).toArray();

    private FollowEvents() {}

    public static void main(String[] arguments) {
        try (ManagedRouter router = Router.builder().policy(new LongestPrefix()).build()) {
            WorkerHandle first = router.addWorker(WorkerSpec.of("10.0.0.1:8000", "chat"));
            WorkerHandle second = router.addWorker(WorkerSpec.of("10.0.0.2:8000", "chat"));

            // A real program would copy these from each engine's KV events. Blocks have 16 tokens.
            first.blocksStored(new long[] {71}, OptionalLong.empty(), Arrays.copyOf(PROMPT, 16), null);
            second.blocksStored(new long[] {81, 82}, OptionalLong.empty(), Arrays.copyOf(PROMPT, 32), null);
            route(router, "both hold a prefix");

            second.blocksRemoved(new long[] {82, 81});
            route(router, "the second evicts it");

            first.setHealthy(false);
            second.setHealthy(false);
            route(router, "both fail");
        }
    }

    private static void route(Router router, String situation) {
        Decision decision =
                router.submit(RouteRequest.ofTokens(PROMPT).forModel("chat")).join();
        // A real program would send the request, report the response on the placement, and close it at the end.
        try (Placement placement = decision.placement()) {
            String detail = placement == null
                    ? decision.reason().label()
                    : placement.address() + " holds " + decision.cachedTokens() + " tokens";
            System.out.printf("%s: %s, %s%n", situation, decision.outcome(), detail);
        }
    }
}
