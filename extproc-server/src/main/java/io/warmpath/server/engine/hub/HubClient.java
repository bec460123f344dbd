package io.warmpath.server.engine.hub;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One model's files on a Hugging Face hub, with one deadline for all requests. */
final class HubClient {
    private static final int MAX_REDIRECTS = 5;
    private static final int STALL_MILLIS = 15_000;
    private static final Pattern COMMIT = Pattern.compile("[0-9a-f]{40}");

    private final URI endpoint;
    private final HubProxy proxy;
    private final @Nullable String token;
    private final String model;
    private final long maxFileBytes;
    private final long deadlineNanos;

    HubClient(
            URI endpoint, HubProxy proxy, @Nullable String token, String model, Duration timeLimit, long maxFileBytes) {
        this.endpoint = endpoint;
        this.proxy = proxy;
        this.token = token;
        this.model = model;
        this.maxFileBytes = maxFileBytes;
        this.deadlineNanos = System.nanoTime() + timeLimit.toNanos();
    }

    /** The commit of a branch, a tag or a hash, which must hold one of the files. */
    String commitOf(String revision, List<String> files) throws IOException {
        String file = files.get(0);
        HttpURLConnection answer = request("HEAD", revision.replace("/", "%2F"), file);
        for (int i = 1; i < files.size() && answer.getResponseCode() == HttpURLConnection.HTTP_NOT_FOUND; i++) {
            answer.disconnect();
            answer = request("HEAD", revision.replace("/", "%2F"), files.get(i));
        }
        try {
            if (answer.getResponseCode() >= HttpURLConnection.HTTP_BAD_REQUEST) {
                throw failure(answer.getResponseCode(), file);
            }
            String commit = answer.getHeaderField("X-Repo-Commit");
            if (commit == null || !COMMIT.matcher(commit).matches()) {
                throw new IOException("the answer names no commit; is HF_ENDPOINT a Hugging Face hub?");
            }
            return commit;
        } finally {
            answer.disconnect();
        }
    }

    /** Saves a file of a commit, or returns false if the commit has none by that name. */
    boolean download(String commit, String file, Path target) throws IOException {
        HttpURLConnection answer = request("GET", commit, file);
        try {
            int status = answer.getResponseCode();
            if (status == HttpURLConnection.HTTP_NOT_FOUND) {
                return false;
            } else if (status != HttpURLConnection.HTTP_OK) {
                throw failure(status, file);
            }
            Files.createDirectories(Objects.requireNonNull(target.getParent()));
            long size = save(answer, file, target);
            if (size < answer.getContentLengthLong()) {
                throw new IOException(file + " was cut off after " + size + " bytes");
            }
            return true;
        } finally {
            answer.disconnect();
        }
    }

    private long save(HttpURLConnection answer, String file, Path target) throws IOException {
        long size = 0;
        byte[] buffer = new byte[1 << 16];
        try (InputStream in = answer.getInputStream();
                OutputStream out = Files.newOutputStream(target)) {
            for (int count; (count = in.read(buffer)) >= 0; out.write(buffer, 0, count)) {
                size += count;
                if (size > maxFileBytes) {
                    throw new IOException(file + " is larger than " + maxFileBytes + " bytes");
                }
                checkDeadline();
            }
        }
        return size;
    }

    /** Follows redirects by hand, so that the token goes to the hub's own origin and nowhere else. */
    private HttpURLConnection request(String method, String revision, String file) throws IOException {
        URI address = URI.create(endpoint + "/" + model + "/resolve/" + revision + "/" + file);
        for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
            checkDeadline();
            HttpURLConnection connection = proxy.open(address);
            connection.setRequestMethod(method);
            connection.setInstanceFollowRedirects(false);
            connection.setConnectTimeout(STALL_MILLIS);
            connection.setReadTimeout(STALL_MILLIS);
            connection.setRequestProperty("User-Agent", "warmpath");
            connection.setRequestProperty("Accept", "*/*");
            if (token != null && isHub(address)) {
                connection.setRequestProperty("Authorization", "Bearer " + token);
            }
            boolean redirected = connection.getResponseCode() / 100 == 3;
            String location = connection.getHeaderField("Location");
            boolean answered = method.equals("HEAD") && connection.getHeaderField("X-Repo-Commit") != null;
            if (!redirected || location == null || answered) {
                return connection;
            }
            connection.disconnect();
            address = redirectTarget(address, location, file);
        }
        throw new IOException(file + " was redirected more than " + MAX_REDIRECTS + " times");
    }

    private URI redirectTarget(URI from, String location, String file) throws IOException {
        try {
            URI target = from.resolve(new URI(location));
            if ("https".equals(target.getScheme()) || endpoint.getScheme().equals(target.getScheme())) {
                return target;
            }
        } catch (URISyntaxException e) {
            throw new IOException(file + " was redirected to an invalid address", e);
        }
        throw new IOException(file + " was redirected to an address that is not https");
    }

    private boolean isHub(URI address) {
        return endpoint.getScheme().equals(address.getScheme())
                && endpoint.getRawAuthority().equalsIgnoreCase(address.getRawAuthority());
    }

    private void checkDeadline() throws IOException {
        if (System.nanoTime() - deadlineNanos > 0 || Thread.currentThread().isInterrupted()) {
            throw new IOException("the download took too long");
        }
    }

    private IOException failure(int status, String file) {
        return switch (status) {
            case 401, 403 ->
                new IOException("HTTP " + status + ": the model is gated, private or misspelt; "
                        + (token == null ? "set HF_TOKEN" : "check that HF_TOKEN may read it"));
            case 404 -> new IOException("there is no such model or revision, or it has no " + file);
            default -> new IOException("HTTP " + status + " for " + file);
        };
    }
}
