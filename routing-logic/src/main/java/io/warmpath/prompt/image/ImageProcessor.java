package io.warmpath.prompt.image;

import io.warmpath.prompt.json.JsonObject;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * What a model's processor makes of the placeholder that the chat template writes for an image.
 *
 * @param padding text that it puts on either side, and that may join the tokens around it
 * @param tokens how many replace the placeholder, those that open and close the image included
 */
public record ImageProcessor(String placeholder, String padding, ToIntFunction<ImageSize> tokens) {
    private static final int MAX_TILES = 256;
    private static final int MAX_SIDE = 4096;

    /** Takes processor_config.json and preprocessor_config.json. Null for a family that we do not know. */
    public static @Nullable ImageProcessor of(JsonObject processor, JsonObject preprocessor) {
        JsonObject settings = processor.get("image_processor") instanceof JsonObject nested ? nested : preprocessor;
        String type = settings.string("image_processor_type", "").replaceFirst("ImageProcessor(Fast|Pil)?$", "");
        return switch (type) {
            case "Qwen2VL", "Qwen2_5_VL" -> qwen(settings);
            case "Gemma3" -> {
                int tokens = 2 + number(processor, "image_seq_length", 256, MAX_SIDE);
                yield new ImageProcessor("<start_of_image>", "\n\n", size -> tokens);
            }
            case "Gemma4", "Gemma4Unified" -> gemma4(settings);
            case "Llama4" -> llama4(settings, number(processor, "patch_size", 14, MAX_SIDE));
            default -> null;
        };
    }

    /** One token for each square, with the image scaled only if its area is outside two bounds. */
    private static ImageProcessor qwen(JsonObject settings) {
        int side = number(settings, "patch_size", 14, MAX_SIDE) * number(settings, "merge_size", 2, MAX_SIDE);
        JsonObject bounds = settings.object("size");
        int least = pixels(settings, "min_pixels", pixels(bounds, "shortest_edge", 56 * 56));
        int most = pixels(settings, "max_pixels", pixels(bounds, "longest_edge", 28 * 28 * 1280));
        return new ImageProcessor("<|image_pad|>", "", size -> {
            double width = size.width();
            double height = size.height();
            double squares = Math.rint(width / side) * Math.rint(height / side);
            if (squares * side * side > most) {
                double shrink = Math.sqrt(width * height / most);
                squares = Math.max(1, Math.floor(width / shrink / side))
                        * Math.max(1, Math.floor(height / shrink / side));
            } else if (squares * side * side < least) {
                double grow = Math.sqrt(least / (width * height));
                squares = Math.ceil(width * grow / side) * Math.ceil(height * grow / side);
            }
            return (int) squares;
        });
    }

    /** One token for each square, with every image scaled to nearly a fixed number of them. */
    private static ImageProcessor gemma4(JsonObject settings) {
        int side = number(settings, "patch_size", 16, MAX_SIDE) * number(settings, "pooling_kernel_size", 3, MAX_SIDE);
        int most = number(settings, "max_soft_tokens", 280, MAX_SIDE);
        return new ImageProcessor("<|image|>", "", size -> {
            double scale = Math.sqrt((double) most * side * side / ((double) size.width() * size.height()));
            double squares = Math.floor(scale * size.width() / side) * Math.floor(scale * size.height() / side);
            // An image too thin for one square is as long as is allowed.
            return 2 + (squares == 0 ? most : (int) squares);
        });
    }

    /** The whole image as one tile. Before it, if more are needed, come the tiles of a grid, each with a separator. */
    private static ImageProcessor llama4(JsonObject settings, int patchSide) {
        int side = number(settings.object("size"), "height", 336, MAX_SIDE);
        int most = number(settings, "max_patches", 16, MAX_TILES);
        boolean fills = settings.flag("resize_to_max_canvas", false);
        int perTile = (side / patchSide) * (side / patchSide) / 4;
        return new ImageProcessor("<|image|>", "", size -> {
            int tiles = tiles(size, side, most, fills);
            return 3 + perTile + (tiles == 1 ? 0 : tiles * (perTile + 1));
        });
    }

    /**
     * The grid that enlarges the image least, or if none holds it, shrinks it least; among equals the smallest. Scales
     * are floats because PyTorch's are, which decides ties.
     */
    private static int tiles(ImageSize size, int side, int most, boolean fills) {
        float best = 0;
        int tiles = 1;
        for (int rows = 1; rows <= most; rows++) {
            for (int columns = 1; rows * columns <= most; columns++) {
                float scale = Math.min((float) (columns * side) / size.width(), (float) (rows * side) / size.height());
                boolean better = (!fills && best >= 1) ? (scale >= 1 && scale < best) : (scale > best);
                if (better || (scale == best && rows * columns < tiles)) {
                    best = scale;
                    tiles = rows * columns;
                }
            }
        }
        return tiles;
    }

    private static int pixels(JsonObject settings, String key, int otherwise) {
        return number(settings, key, otherwise, Integer.MAX_VALUE);
    }

    /** A value that no processor could use gives way to the default, so that the model still loads for text. */
    private static int number(JsonObject settings, String key, int otherwise, int most) {
        return settings.get(key) instanceof Number number && number.doubleValue() >= 1
                ? (int) Math.min(most, number.doubleValue())
                : otherwise;
    }
}
