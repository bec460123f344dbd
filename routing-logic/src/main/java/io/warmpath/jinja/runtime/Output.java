package io.warmpath.jinja.runtime;

import io.warmpath.jinja.python.Limits;
import io.warmpath.jinja.python.Printing;
import io.warmpath.jinja.python.Rendering;
import io.warmpath.jinja.python.Rope;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Where statements write. */
public abstract class Output {
    final Rendering rendering;

    private Output(Rendering rendering) {
        this.rendering = rendering;
    }

    /** Writes a {@link String} or a {@link Rope}. */
    abstract void write(Object text);

    final void print(@Nullable Object value) {
        write(value instanceof String || value instanceof Rope ? value : rendering.spendOn(Printing.str(value)));
    }

    /** Hands pieces to the template's caller. */
    public static final class Pieces extends Output {
        private final Consumer<String> consumer;
        private long written;

        public Pieces(Consumer<String> consumer, Rendering rendering) {
            super(rendering);
            this.consumer = consumer;
        }

        @Override
        void write(Object text) {
            int length = Rope.length(text);
            written += length;
            Limits.checkText(written);
            if (text instanceof Rope rope) {
                rope.forEachPiece(consumer);
            } else if (length > 0) {
                consumer.accept((String) text);
            }
        }
    }

    /** Collects the result of a macro or block, without copying its long pieces. */
    static final class Capture extends Output {
        private Object text = "";

        Capture(Rendering rendering) {
            super(rendering);
        }

        @Override
        void write(Object more) {
            text = Rope.concat(text, more, rendering);
        }

        Object text() {
            return text;
        }
    }
}
