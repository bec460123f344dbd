package io.warmpath.simulation.trace;

import static java.util.stream.Collectors.joining;

import io.warmpath.fleet.Role;
import io.warmpath.settings.InvalidSettingException;
import io.warmpath.simulation.trace.RecordingFiles.Served;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One model's traffic and workers, from the files of {@code serve --record}.
 *
 * @param requests in order of arrival
 * @param fleets those described during the requests, or else the nearest in time
 * @param notes what the reader of a report should know of it
 */
public record Recording(
        String name,
        Set<Path> files,
        List<RecordedRequest> requests,
        List<RecordedFleet> fleets,
        double conversationShare,
        List<String> notes) {
    private static final int USUAL_REQUESTS = 20_000;
    private static final int USUAL_REQUESTS_PER_WORKER = 1000;

    /** The last description of the workers follows the last arrival. */
    private static final double FLEET_LAG_MILLIS = 60_000;

    public static boolean isOne(Path file) {
        return Files.isRegularFile(file) && RecordingFiles.isRecording(file);
    }

    /**
     * Merges the files and their older parts.
     *
     * @param model null for the busiest
     * @param mostRequests of a longer recording, the busiest stretch is kept; null for a limit that suits the fleet
     */
    public static Recording read(List<Path> named, @Nullable String model, @Nullable Integer mostRequests) {
        RecordingFiles files = new RecordingFiles(named);
        RecordingSurvey survey = surveyOf(files, null);
        double share = survey.latestShare;
        if (survey.conversationShares.size() > 1) {
            survey = surveyOf(files, share);
        }
        Served chosen = survey.choose(model);
        RecordingSurvey.Traffic traffic = Objects.requireNonNull(survey.byModel.get(chosen));
        RecordingSurvey.Stretch stretch = traffic.busiest(
                mostRequests != null
                        ? mostRequests
                        : Math.max(USUAL_REQUESTS, USUAL_REQUESTS_PER_WORKER * traffic.mostWorkers));
        List<RecordedRequest> requests = new ArrayList<>();
        NavigableMap<Double, RecordedFleet> fleets = new TreeMap<>();
        files.read(
                new RecordingFiles.Visitor() {
                    @Override
                    public void fleet(Served served, Fields row) {
                        RecordedFleet fleet = RecordedFleet.read(row);
                        if (served.equals(chosen)
                                && fleet.workers().stream().anyMatch(worker -> worker.role() == Role.DECODE)) {
                            fleets.put(fleet.timeMillis(), fleet);
                            fleets.headMap(Objects.requireNonNullElse(fleets.lowerKey(stretch.fromMillis()), 0.0))
                                    .clear();
                            fleets.tailMap(
                                            Objects.requireNonNullElse(
                                                    fleets.higherKey(stretch.toMillis() + FLEET_LAG_MILLIS),
                                                    Double.MAX_VALUE),
                                            false)
                                    .clear();
                        }
                    }

                    @Override
                    public void request(Served served, Fields row) {
                        double time = row.time("time_ms");
                        if (served.equals(chosen) && time >= stretch.fromMillis() && time <= stretch.toMillis()) {
                            requests.add(RecordedRequest.read(row));
                        }
                    }
                },
                share);
        if (fleets.isEmpty()) {
            throw new InvalidSettingException(named.get(0) + ": no line describes a running worker of " + chosen);
        }
        requests.sort(Comparator.comparingDouble(RecordedRequest::arrivalMillis));
        Collection<RecordedFleet> during = fleets.subMap(stretch.fromMillis(), stretch.toMillis() + FLEET_LAG_MILLIS)
                .values();
        String name = named.get(0).getFileName() + (named.size() > 1 ? " and " + (named.size() - 1) + " more" : "");
        return new Recording(
                name,
                files.all(),
                requests,
                List.copyOf(during.isEmpty() ? fleets.values() : during),
                share,
                notesOn(survey, chosen, requests));
    }

    private static RecordingSurvey surveyOf(RecordingFiles files, @Nullable Double onlyShare) {
        RecordingSurvey survey = new RecordingSurvey();
        files.read(survey, onlyShare);
        return survey;
    }

    private static List<String> notesOn(RecordingSurvey survey, Served chosen, List<RecordedRequest> kept) {
        RecordingSurvey.Traffic traffic = Objects.requireNonNull(survey.byModel.get(chosen));
        List<String> notes = new ArrayList<>();
        if (survey.byModel.size() > 1) {
            notes.add("This is the traffic of " + chosen + ". The recording has "
                    + survey.byModel.keySet().stream().map(Served::toString).collect(joining(", "))
                    + "; choose with --model.");
        }
        if (kept.size() < traffic.requests) {
            notes.add(String.format(
                    Locale.ROOT,
                    "This is the busiest stretch of its %,d requests, from %s. --requests changes its length.",
                    traffic.requests,
                    Instant.ofEpochSecond((long) kept.get(0).arrivalMillis() / 1000)));
        }
        if (survey.conversationShares.size() > 1) {
            notes.add("Only the lines with the latest conversation_share, " + survey.latestShare + ", are replayed.");
        }
        if (survey.latestShare < 1) {
            notes.add(
                    "Only a share of the conversations was recorded, so they start closer together, to make up the whole load.");
        }
        if (traffic.unserved > 0) {
            notes.add(String.format(
                    Locale.ROOT,
                    "Another %,d were refused or got a server's error, and are left out. Serving them may take more workers.",
                    traffic.unserved));
        }
        if (survey.keys.size() > 1) {
            notes.add(
                    "Its parts were recorded under different secrets, so they share no prefix and hits are too low. Give every replica the same WARMPATH_SECRET, of at least 16 characters.");
        }
        survey.cutOff.forEach(file -> notes.add(file.getFileName() + " was cut off, and its last line is left out."));
        return notes;
    }
}
