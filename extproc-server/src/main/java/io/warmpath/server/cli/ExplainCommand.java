package io.warmpath.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.config.PoolConfig;
import io.warmpath.server.status.StatusAccess;
import io.warmpath.settings.InvalidSettingException;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.ConnectException;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.Comparator;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "explain",
        description = "Shows how a running server is doing, what became of a request, or where one would go.",
        sortOptions = false)
final class ExplainCommand extends Subcommand {
    private static final Duration TIMEOUT = Duration.ofSeconds(90);
    private static final String ROW = "%s %-24s %-8s %-7s %8s %9s %9s %9s%n";

    @Parameters(arity = "0..1", paramLabel = "FILE", description = "A request's JSON body. Default: standard input.")
    private @Nullable Path file;

    @Option(
            names = "--id",
            paramLabel = "ID",
            description = "Explain a recent request instead, by its x-request-id or trace id.")
    private @Nullable String id;

    @Option(names = "--status", description = "Print the status page's verdict, problems and gain instead.")
    private boolean status;

    @Option(
            names = "--server",
            paramLabel = "URL",
            description = "The server's status port. Default: ${DEFAULT-VALUE}.")
    private String server = "http://127.0.0.1:9090";

    @Option(names = "--path", paramLabel = "PATH", description = "The request's path. Default: ${DEFAULT-VALUE}.")
    private String path = RequestFormat.CHAT.path();

    @Option(names = "--pool", paramLabel = "NAME", description = "Its route's pool. Default: ${DEFAULT-VALUE}.")
    private String pool = PoolConfig.DEFAULT;

    @Option(names = "--tenant", paramLabel = "NAME", description = "Its tenant, where tenants are salted.")
    private String tenant = "";

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (id != null && file != null) {
            throw new InvalidSettingException("give a FILE or --id, not both");
        }
        if (status && (id != null || file != null)) {
            throw new InvalidSettingException("--status takes no FILE or --id");
        }
        HttpResponse<String> response;
        try {
            response = HttpClient.newHttpClient().send(request(), HttpResponse.BodyHandlers.ofString());
        } catch (ConnectException e) {
            throw new IOException("no server answers at " + server + "; name its status port with --server", e);
        }
        if (response.statusCode() != 200) {
            throw new IOException(server + " answered " + response.statusCode() + ": "
                    + response.body().strip());
        }
        JsonNode answer = new ObjectMapper().readTree(response.body());
        if (status) {
            printStatus(answer, out());
        } else {
            print(answer, out());
            for (JsonNode earlier : answer.path("earlier")) {
                out().printf("%nAn earlier request had the same id.%n");
                print(earlier, out());
            }
        }
        out().flush();
        return 0;
    }

    private HttpRequest request() throws IOException {
        String query = id != null
                ? "id=" + encoded(id)
                : "path=" + encoded(path) + "&pool=" + encoded(pool) + "&tenant=" + encoded(tenant);
        HttpRequest.Builder request = HttpRequest.newBuilder(Addresses.httpUrl(server, "http://127.0.0.1:9090")
                        .resolve("/explain?" + (status ? "status=true" : query)))
                .version(HttpClient.Version.HTTP_1_1)
                .timeout(TIMEOUT);
        String token =
                System.getenv().getOrDefault(StatusAccess.TOKEN_VARIABLE, "").strip();
        if (!token.isEmpty()) {
            request.header(
                    "authorization", "Basic " + Base64.getEncoder().encodeToString((":" + token).getBytes(UTF_8)));
        }
        return id != null || status
                ? request.build()
                : request.POST(HttpRequest.BodyPublishers.ofByteArray(body())).build();
    }

    private byte[] body() throws IOException {
        if (file != null && !Files.isReadable(file)) {
            throw new InvalidSettingException(file + ": there is no such file");
        }
        return file == null ? System.in.readAllBytes() : Files.readAllBytes(file);
    }

    private static String encoded(String text) {
        return URLEncoder.encode(text, UTF_8);
    }

    private static void printStatus(JsonNode status, PrintWriter out) {
        out.println(plain(status.path("verdict")));
        status.path("problems")
                .forEach(problem ->
                        out.printf("%n- %s%n  %s%n", plain(problem.path("what")), plain(problem.path("fix"))));
        out.printf("%nThe last 15 minutes%n");
        status.path("figures")
                .forEach(figure -> out.printf(
                        "%s: %s (%s)%n",
                        plain(figure.path("name")), plain(figure.path("value")), plain(figure.path("note"))));
    }

    /** Without what a terminal would obey, since a client's own words may be in it. */
    private static String plain(JsonNode text) {
        return text.asText().replace('–', '-').replaceAll("[\\p{Cc}\\p{Cf}]", "?");
    }

    private static void print(JsonNode decision, PrintWriter out) {
        if (decision.has("outcome")) {
            out.printf(
                    "At %s: %s.%n",
                    decision.path("time").asText(), decision.path("outcome").asText());
        }
        out.printf(
                "Model %s in pool %s: reason %s, mode %s, %d of %d prompt tokens cached.%n",
                decision.has("model") ? decision.get("model") : "unknown",
                decision.path("pool").asText("none"),
                decision.path("reason").asText(),
                decision.path("mode").asText(),
                decision.path("cached_tokens").asInt(),
                decision.path("prompt_tokens").asInt());
        decision.path("story").forEach(sentence -> out.println(plain(sentence)));
        if (decision.path("workers").isEmpty()) {
            out.println("No worker was chosen.");
        } else {
            out.printf("%n" + ROW, " ", "worker", "role", "mode", "cached", "requests", "queue ms", "cost ms");
        }
        decision.path("workers")
                .valueStream()
                .sorted(Comparator.comparing(
                                (JsonNode worker) -> worker.path("role").asText())
                        .thenComparingDouble(worker -> worker.path("cost_ms").asDouble()))
                .forEach(worker -> out.printf(
                        ROW,
                        worker.path("chosen").asBoolean() ? "*" : " ",
                        worker.path("worker").asText(),
                        worker.path("role").asText(),
                        worker.path("mode").asText(),
                        worker.path("cached_tokens").asInt(),
                        worker.path("requests").asInt(),
                        millis(worker.path("queue_ms")),
                        millis(worker.path("cost_ms"))));
    }

    private static String millis(JsonNode value) {
        return value.isNumber() ? String.format(Locale.ROOT, "%.1f", value.asDouble()) : "-";
    }
}
