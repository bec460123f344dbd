package io.warmpath.e2e.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.warmpath.server.config.Addresses;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.net.ssl.SSLContext;

/**
 * Workers that look like vLLM without KV events to those who poll them, and do as the test says with what comes
 * through Envoy: stall, fail, or answer nonsense. Until told otherwise they answer 200.
 */
public final class ScriptedWorkers implements AutoCloseable {
    public interface Script {
        void answer(Call call) throws IOException;
    }

    /** How they answer polls. */
    public enum Condition {
        WELL,
        UNWELL,
        /** Its health check takes longer than anyone waits. */
        SLOW_HEALTH,
        ASLEEP,
        NO_MODEL_LIST,
        SILENT
    }

    /** A query for requests that may arrive after their test has ended. They are neither recorded nor answered. */
    public static final String IGNORE = "?ignore";

    private static final Script SUCCEED = call -> call.reply(200, "{}");
    private static final int BACKLOG = 4096;

    private final String model;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Map<String, HttpServer> servers = new LinkedHashMap<>();
    private final BlockingQueue<Call> unclaimed = new LinkedBlockingQueue<>();
    private final Queue<Call> all = new ConcurrentLinkedQueue<>();
    private final Map<String, LongAdder> scrapes = new ConcurrentHashMap<>();
    private final Map<String, LongAdder> modelLists = new ConcurrentHashMap<>();
    private final Map<String, String> adapters = new ConcurrentHashMap<>();
    private SSLContext tls;
    private volatile String apiKey;
    private volatile int ranks = 1;
    private volatile int contextTokens = 1 << 20;
    private volatile int cacheBlocks = 32_768;
    private volatile int sglangPageSize;
    private volatile String serverInfo;
    private final Map<String, String> keeperByResponse = new ConcurrentHashMap<>();
    private volatile boolean behindProxy;
    private volatile Script script = SUCCEED;
    private volatile Condition condition = Condition.WELL;

    public ScriptedWorkers(int count) throws IOException {
        this(Workers.MODEL, count);
    }

    public ScriptedWorkers(String model, int count) throws IOException {
        this.model = model;
        for (int i = 0; i < count; i++) {
            start(Loopback.name(Loopback.free()));
        }
    }

    /** One that speaks only TLS, and lists its models only to those who have the key. */
    public ScriptedWorkers(SSLContext tls, String apiKey) throws IOException {
        this(0);
        this.tls = tls;
        this.apiKey = apiKey;
        start(Loopback.name(Loopback.free()));
    }

    public ScriptedWorkers withRanks(int ranks) {
        this.ranks = ranks;
        return this;
    }

    public ScriptedWorkers withContext(int tokens) {
        contextTokens = tokens;
        return this;
    }

    public ScriptedWorkers withCache(int tokens) {
        cacheBlocks = tokens / 16;
        return this;
    }

    public ScriptedWorkers asSglang(int pageSize) {
        sglangPageSize = pageSize;
        return this;
    }

    /** What they answer at SGLang's {@code /server_info}. */
    public ScriptedWorkers withServerInfo(String json) {
        serverInfo = json;
        return this;
    }

    /** Their items in the {@code workers} list, as prefill workers. */
    public String prefillEntries() {
        return declaredEntries().replace("}\n", ", role: prefill}\n");
    }

    public void keepResponse(String worker, String id) {
        keeperByResponse.put("/v1/responses/" + id, worker);
    }

    /** Polls then look forwarded too, so only requests to generate count as calls. */
    public void behindProxy() {
        behindProxy = true;
    }

    public void loadAdapter(String worker, String name) {
        adapters.put(worker, name);
    }

    public long modelLists(String worker) {
        return modelLists.get(worker).sum();
    }

    public long scrapesOf(String worker) {
        return scrapes.get(worker).sum();
    }

    public List<String> names() {
        return List.copyOf(servers.keySet());
    }

    public List<InetSocketAddress> addresses() {
        return servers.values().stream().map(HttpServer::getAddress).toList();
    }

    public String model() {
        return model;
    }

    /** Their items in the {@code workers} list. */
    public String entries() {
        return names().stream()
                .map(name -> "- {address: '%s', kv_events: none, tokenizer: '%s', template: '%s'}\n"
                        .formatted(name, Workers.tokenizer(), Workers.template("strict")))
                .collect(Collectors.joining());
    }

    /** The same, with the model that each serves. */
    public String declaredEntries() {
        return entries().replace("kv_events:", "models: ['" + model + "'], kv_events:");
    }

    public void answerWith(Script script) {
        this.script = script;
    }

    /** Leaves requests unread and unanswered, for the test to take with {@link #next}. */
    public void hold() {
        answerWith(call -> {});
    }

    public void setCondition(Condition condition) {
        this.condition = condition;
    }

    /** Waits for the oldest call that has not been taken yet. */
    public Call next() throws InterruptedException {
        Call call = unclaimed.poll(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS);
        assertThat(call).as("a request that reaches a worker").isNotNull();
        return call;
    }

    public List<Call> next(int count) throws InterruptedException {
        List<Call> calls = new ArrayList<>();
        while (calls.size() < count) {
            calls.add(next());
        }
        return calls;
    }

    /** Every call since the last {@link #reset}. */
    public List<Call> calls() {
        return List.copyOf(all);
    }

    /** How often each worker's metrics have been read, at the least. */
    public long scrapes() {
        return scrapes.values().stream().mapToLong(LongAdder::sum).min().orElseThrow();
    }

    /** Ends and forgets all calls, and goes back to answering 200. */
    public void reset() {
        script = SUCCEED;
        condition = Condition.WELL;
        all.forEach(Call::end);
        all.clear();
        unclaimed.clear();
    }

    public void stop(String name) {
        servers.get(name).stop(0);
    }

    public void start(String name) throws IOException {
        InetSocketAddress address = Addresses.parse(name);
        HttpServer server = tls == null ? HttpServer.create(address, BACKLOG) : HttpsServer.create(address, BACKLOG);
        if (server instanceof HttpsServer secure) {
            secure.setHttpsConfigurator(new HttpsConfigurator(tls));
        }
        modelLists.putIfAbsent(name, new LongAdder());
        scrapes.putIfAbsent(name, new LongAdder());
        server.createContext("/", exchange -> handle(name, exchange));
        server.setExecutor(threads);
        server.start();
        servers.put(name, server);
    }

    private void handle(String name, HttpExchange exchange) throws IOException {
        Call call = new Call(name, exchange);
        if (behindProxy
                ? call.header("content-type") == null
                        || call.target().endsWith("/tokenize")
                        || call.target().endsWith("/render")
                : call.header("x-forwarded-for") == null) {
            answerPoll(call);
            return;
        }
        if (call.target().endsWith(IGNORE)) {
            return;
        }
        Script current = script;
        all.add(call);
        unclaimed.add(call);
        current.answer(call);
    }

    private void answerPoll(Call call) throws IOException {
        if (condition == Condition.SILENT
                || (condition == Condition.SLOW_HEALTH && call.target().equals("/health"))
                || (condition == Condition.NO_MODEL_LIST && call.target().equals("/v1/models"))) {
            return;
        }
        if (call.header("origin") != null) {
            call.withHeader("access-control-allow-origin", "*");
        }
        switch (call.target()) {
            case "/health" -> call.reply(condition == Condition.UNWELL ? 503 : 200, "");
            case "/v1/models" -> listModels(call);
            case "/server_info" -> call.reply(serverInfo == null ? 404 : 200, serverInfo == null ? "{}" : serverInfo);
            case "/metrics" -> {
                scrapes.get(call.worker()).increment();
                String page = IntStream.range(0, ranks)
                        .mapToObj(rank -> """
            vllm:num_requests_running{engine="%1$d"} 0.0
            vllm:num_requests_waiting{engine="%1$d"} 0.0
            vllm:kv_cache_usage_perc{engine="%1$d"} 0.0
            vllm:cache_config_info{block_size="16",engine="%1$d",num_gpu_blocks="%2$d"} 1.0
            """.formatted(rank, cacheBlocks))
                        .collect(Collectors.joining());
                page += "vllm:engine_sleep_state{sleep_state=\"weights_offloaded\"} "
                        + (condition == Condition.ASLEEP ? 1 : 0) + "\n";
                String sglang = "sglang:num_running_reqs 0\nsglang:page_size %d\nsglang:num_pages %d\n"
                        .formatted(sglangPageSize, 512_000 / Math.max(1, sglangPageSize));
                call.reply(200, "text/plain", (sglangPageSize == 0 ? page : sglang).getBytes(UTF_8));
            }
            default ->
                call.reply(
                        call.worker().equals(keeperByResponse.get(call.target())) ? 200 : 404,
                        "{\"detail\":\"Not Found\"}");
        }
    }

    private void listModels(Call call) throws IOException {
        modelLists.get(call.worker()).increment();
        String adapter = adapters.containsKey(call.worker())
                ? ",{\"id\":\"" + adapters.get(call.worker()) + "\",\"parent\":\"" + model + "\"}"
                : "";
        call.reply(
                apiKey == null || ("Bearer " + apiKey).equals(call.header("authorization")) ? 200 : 401,
                """
            {"object":"list","data":[{"id":"%s","object":"model","owned_by":"%s","max_model_len":%d,"root":"/models/chat"}%s]}
            """.formatted(model, sglangPageSize == 0 ? "vllm" : "sglang", contextTokens, adapter));
    }

    @Override
    public void close() {
        names().forEach(this::stop);
        threads.shutdownNow();
    }
}
