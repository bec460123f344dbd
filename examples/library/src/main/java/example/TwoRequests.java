package example;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.warmpath.api.Decision;
import io.warmpath.api.FixedRouter;
import io.warmpath.api.Placement;
import io.warmpath.api.RouteRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.NullMarked;

/** Routes one prompt twice. Its argument is a folder with a tokenizer. */
@NullMarked
public final class TwoRequests {
    private TwoRequests() {}

    public static void main(String[] arguments) throws IOException {
        String body = "{\"model\":\"chat\",\"prompt\":\"" + "Tell me more. ".repeat(50) + "\"}";
        List<String> workers = List.of("10.0.0.1:8000", "10.0.0.2:8000");
        try (FixedRouter router = FixedRouter.over("chat", Path.of(arguments[0]), workers)) {
            for (int i = 0; i < 2; i++) {
                RouteRequest request = RouteRequest.of("/v1/completions", UTF_8.encode(body));
                Decision decision = router.submit(request).join();
                try (Placement placement = Objects.requireNonNull(decision.placement())) {
                    // A real program would send the request to that address now, and report how it went.
                    placement.responded(200);
                    System.out.printf(
                            "%s, reason %s%n",
                            placement.address(), decision.reason().label());
                }
            }
        }
    }
}
