package io.warmpath.prompt.image;

import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** Reads the size of a PNG, JPEG, WebP or GIF in base64. Only the bytes that lead to it are decoded. */
public final class ImageHeader {
    private static final int MAX_MEDIA_TYPE_CHARS = 256;

    /** Real files have a few dozen before the frame's header. */
    private static final int MAX_JPEG_SEGMENTS = 4096;

    private final String text;
    private final int start;

    private ImageHeader(String text, int start) {
        this.text = text;
        this.start = start;
    }

    /** Takes a data URL or bare base64. Null for any other URL or format, and for a damaged header. */
    public static @Nullable ImageSize sizeOf(String image) {
        int start = image.regionMatches(true, 0, "data:", 0, 5) ? image.lastIndexOf(',', MAX_MEDIA_TYPE_CHARS) + 1 : 0;
        try {
            return new ImageHeader(image, start).size();
        } catch (IllegalArgumentException | IndexOutOfBoundsException damaged) {
            return null;
        }
    }

    private @Nullable ImageSize size() {
        if (has(1, "PNG") && has(12, "IHDR")) {
            return size(bigEndian(16, 4), bigEndian(20, 4));
        } else if (has(0, "GIF8")) {
            return size(littleEndian(6, 2), littleEndian(8, 2));
        } else if (has(0, "RIFF") && has(8, "WEBP")) {
            return webpSize();
        }
        return bigEndian(0, 2) == 0xFFD8 ? jpegSize() : null;
    }

    private @Nullable ImageSize webpSize() {
        if (has(12, "VP8X")) {
            return size(littleEndian(24, 3) + 1, littleEndian(27, 3) + 1);
        } else if (has(12, "VP8L")) {
            int bits = littleEndian(21, 4);
            return size((bits & 0x3FFF) + 1, ((bits >> 14) & 0x3FFF) + 1);
        }
        return has(12, "VP8 ") ? size(littleEndian(26, 2) & 0x3FFF, littleEndian(28, 2) & 0x3FFF) : null;
    }

    /** Steps over whole segments, since EXIF's may hold a thumbnail with a frame of its own. */
    private @Nullable ImageSize jpegSize() {
        int at = 2;
        for (int segments = 0; segments < MAX_JPEG_SEGMENTS && byteAt(at) == 0xFF; segments++) {
            int marker = byteAt(at + 1);
            boolean startsFrame = (marker & 0xF0) == 0xC0 && marker != 0xC4 && marker != 0xC8 && marker != 0xCC;
            if (startsFrame) {
                return size(bigEndian(at + 7, 2), bigEndian(at + 5, 2));
            }
            boolean isPadding = marker == 0xFF;
            at += isPadding ? 1 : 2 + bigEndian(at + 2, 2);
        }
        return null;
    }

    private static @Nullable ImageSize size(int width, int height) {
        return width > 0 && height > 0 ? new ImageSize(width, height) : null;
    }

    private boolean has(int at, String ascii) {
        for (int i = 0; i < ascii.length(); i++) {
            if (byteAt(at + i) != ascii.charAt(i)) {
                return false;
            }
        }
        return true;
    }

    private int bigEndian(int at, int bytes) {
        int value = 0;
        for (int i = 0; i < bytes; i++) {
            value = (value << 8) | byteAt(at + i);
        }
        return value;
    }

    private int littleEndian(int at, int bytes) {
        return Integer.reverseBytes(bigEndian(at, bytes)) >>> (Integer.SIZE - 8 * bytes);
    }

    private int byteAt(int at) {
        int group = start + at / 3 * 4;
        return Base64.getDecoder().decode(text.substring(group, group + 4))[at % 3] & 0xFF;
    }
}
