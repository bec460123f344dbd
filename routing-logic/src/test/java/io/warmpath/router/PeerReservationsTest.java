package io.warmpath.router;

import static io.warmpath.router.Bench.chat;
import static io.warmpath.router.Bench.words;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.api.Reason;
import io.warmpath.reservation.PeerReservations;
import io.warmpath.reservation.ReplicaEvent;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Two routers over the same workers, of which one hears the other. */
class PeerReservationsTest {
    private static final long SENDER = 7;
    private static final String BODY = chat(words(1, 300), "Hello");

    private final Bench sender = new Bench(false);
    private final Bench hearer = new Bench(false);
    private final List<ReplicaEvent> echoes = new ArrayList<>();
    private final PeerReservations mirrors = hearer.router.peers();

    @BeforeEach
    void connect() {
        sender.add(8, Bench.profile(Mode.TOKENS));
        hearer.add(8, Bench.profile(Mode.TOKENS));
        sender.replicas = note -> mirrors.apply(SENDER, note);
        hearer.replicas = echoes::add;
    }

    @Test
    void aPromptIsFollowedToWhereAnotherReplicaSentIt() {
        String worker = sender.serve(BODY).placement().address();

        assertThat(echoes).isEmpty();
        Decision decision = hearer.route(BODY);

        assertThat(decision.placement().address()).isEqualTo(worker);
        assertThat(decision.cachedTokens()).isGreaterThan(280);
        assertThat(hearer.activeRequests()).isEqualTo(1);
    }

    @Test
    void aPromptThatFailedThereLeavesNoTraceHere() {
        Placement placement = sender.route(BODY).placement();
        assertThat(hearer.activeRequests()).isEqualTo(1);
        assertThat(hearer.fleet.workers())
                .map(worker -> worker.load().ownRequests())
                .containsOnly(0);

        placement.responded(500);

        assertThat(hearer.activeRequests()).isZero();
        assertThat(hearer.route(BODY).cachedTokens()).isZero();
    }

    @Test
    void aLostEndIsMadeUpForByTheNextReportOrBySilence() {
        sender.route(BODY);
        sender.route(BODY);

        mirrors.apply(SENDER, new ReplicaEvent.StillOpen(Set.of(2L)));
        hearer.pass(Duration.ofSeconds(4));
        mirrors.forgetSilent();
        assertThat(hearer.activeRequests()).isEqualTo(1);

        hearer.pass(Duration.ofSeconds(2));
        mirrors.forgetSilent();
        assertThat(hearer.activeRequests()).isZero();
        assertThat(mirrors.replicas()).isZero();
    }

    @Test
    void aStoredResponseIsFoundThroughEitherReplica() {
        Placement placement = sender.route("/v1/responses", "{\"model\":\"m\",\"input\":\"Hello\"}")
                .placement();
        placement.responded(200);
        placement.responseStored("resp_1");
        placement.close();

        Decision decision = hearer.route("/v1/responses/resp_1", "");

        assertThat(decision.reason()).isEqualTo(Reason.STORED_RESPONSE);
        assertThat(decision.placement().address()).isEqualTo(placement.address());
    }
}
