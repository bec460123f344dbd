package io.warmpath.simulation.workload;

import io.warmpath.simulation.workload.ChatTurn.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Endless multi-turn chat, in order of time. Each user opens a conversation with one of a few shared system prompts and
 * a document of their own, asks a few questions, and then opens another.
 *
 * <p>Times and the assistant's past replies are scripted rather than taken from responses, so one seed gives the same
 * traffic whatever serves it. Memory grows with the users, not with the length of the run. Not thread-safe.
 */
public final class ChatWorkload {
    private static final int SYSTEM_PROMPTS = 3;
    private static final int SYSTEM_PROMPT_WORDS = 600;
    private static final Range DOCUMENT_WORDS = new Range(1000, 3000);
    private static final Range QUESTION_WORDS = new Range(20, 200);
    private static final Range REPLY_WORDS = new Range(10, 40);
    private static final Range TURNS = new Range(4, 12);
    private static final Range PAUSE_MILLIS = new Range(1000, 3000);

    /** Common words, each about one token in any tokenizer. */
    private static final String[] WORDS = """
            about after again air animal answer area back bank before best bird black boat body book both bridge
            build call car case change child city class close cold color country cover cross dark day deep door
            draw early earth east end even face fact fall family farm field find fire fish floor food forest form
            friend game garden glass gold green ground group half hand hard head high hill home horse hour house
            idea iron island keep king lake land large late learn letter light line list long map market measure
            money month moon morning music name near night north number ocean open order page paper party people
            place plan plant point power question rain read river road rock room round school sea ship short side
            small snow song sound south space star state stone story street summer table time town train tree
            under valley voice walk wall warm watch water week west wheel white wind winter wood word work year
            """.strip().split("\\s+", -1);

    private record Range(int least, int most) {
        int draw(RandomGenerator random) {
            return least + random.nextInt(most - least + 1);
        }
    }

    private record User(ChatTurn nextTurn, int turnsAfterIt) {}

    private final RandomGenerator random;
    private final List<Message> systemPrompts = new ArrayList<>();
    private final PriorityQueue<User> users =
            new PriorityQueue<>(Comparator.comparing(user -> user.nextTurn().due()));

    /** Each user sends a request every two seconds, on average. */
    public ChatWorkload(int userCount, long seed) {
        if (userCount < 1) {
            throw new IllegalArgumentException("a workload needs at least one user");
        }
        random = new Random(seed);
        for (int i = 0; i < SYSTEM_PROMPTS; i++) {
            systemPrompts.add(new Message("system", prose(SYSTEM_PROMPT_WORDS)));
        }
        for (int i = 0; i < userCount; i++) {
            users.add(opening(Duration.ofMillis(random.nextInt(PAUSE_MILLIS.most()))));
        }
    }

    public ChatTurn next() {
        User user = users.remove();
        Duration due = user.nextTurn().due().plusMillis(PAUSE_MILLIS.draw(random));
        users.add(user.turnsAfterIt() == 0 ? opening(due) : followUp(user, due));
        return user.nextTurn();
    }

    private User opening(Duration due) {
        List<Message> messages = List.of(
                systemPrompts.get(random.nextInt(SYSTEM_PROMPTS)),
                new Message("user", prose(DOCUMENT_WORDS.draw(random))));
        return new User(new ChatTurn(due, messages, REPLY_WORDS.draw(random)), TURNS.draw(random) - 1);
    }

    private User followUp(User user, Duration due) {
        List<Message> messages = new ArrayList<>(user.nextTurn().messages());
        messages.add(new Message("assistant", prose(user.nextTurn().outputTokens())));
        messages.add(new Message("user", prose(QUESTION_WORDS.draw(random))));
        return new User(new ChatTurn(due, List.copyOf(messages), REPLY_WORDS.draw(random)), user.turnsAfterIt() - 1);
    }

    private String prose(int words) {
        return IntStream.range(0, words)
                .mapToObj(i -> WORDS[random.nextInt(WORDS.length)])
                .collect(Collectors.joining(" "));
    }
}
