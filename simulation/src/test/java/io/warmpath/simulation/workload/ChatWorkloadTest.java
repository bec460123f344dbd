package io.warmpath.simulation.workload;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.simulation.workload.ChatTurn.Message;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ChatWorkloadTest {
    @Test
    void aSeedFixesTheTraffic() {
        assertThat(minute(1).equals(minute(1))).isTrue();
        assertThat(minute(1).equals(minute(2))).isFalse();
    }

    @Test
    void eachUserSendsAboutEveryTwoSeconds() {
        assertThat(minute(1)).map(ChatTurn::due).isSorted().hasSizeBetween(280, 320);
    }

    @Test
    void everyLaterTurnExtendsAnEarlierOne() {
        Set<List<Message>> open = new HashSet<>();
        int laterTurns = 0;
        for (ChatTurn turn : minute(1)) {
            List<Message> messages = turn.messages();
            assertThat(messages.get(messages.size() - 1).role()).isEqualTo("user");
            if (messages.size() > 2) {
                assertThat(open.remove(messages.subList(0, messages.size() - 2)))
                        .isTrue();
                laterTurns++;
            }
            open.add(messages);
        }
        assertThat(laterTurns).isGreaterThan(200);
    }

    private static List<ChatTurn> minute(long seed) {
        return Stream.generate(new ChatWorkload(10, seed)::next)
                .takeWhile(turn -> turn.due().compareTo(Duration.ofMinutes(1)) < 0)
                .toList();
    }
}
