package io.warmpath.simulation.workload;

import java.util.StringJoiner;
import java.util.random.RandomGenerator;

/** Random text of common words, each about one token in any tokenizer. */
final class Prose {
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

    private Prose() {}

    static String of(int words, RandomGenerator random) {
        StringJoiner text = new StringJoiner(" ");
        for (int i = 0; i < words; i++) {
            text.add(WORDS[random.nextInt(WORDS.length)]);
        }
        return text.toString();
    }
}
