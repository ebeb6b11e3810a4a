package io.github.crossqueue;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Map keys repeat, within a reply and from one to the next. Sharing them saves a string and its hash each. */
final class Keys {
    private static final int LONGEST = 64;
    private static final int SLOT_BITS = 10;

    /** The latest key for each hash. Threads may race on a slot, since what it holds never changes. */
    private static final @Nullable Keys[] LATEST = new Keys[1 << SLOT_BITS];

    private final byte[] utf8;
    private final String text;

    private Keys(byte[] utf8) {
        this.utf8 = utf8;
        this.text = new String(utf8, UTF_8);
    }

    static String of(byte[] bytes, int start, int end) {
        int length = end - start;
        if (length == 0 || length > LONGEST) {
            return new String(bytes, start, length, UTF_8);
        }
        // It looks at a few bytes only. Two keys that meet merely cost a string.
        int sample = bytes[start] << 24 ^ bytes[start + length / 2] << 16 ^ bytes[end - 1] << 8 ^ length;
        int slot = (sample * 0x9e37_79b9) >>> (Integer.SIZE - SLOT_BITS);
        Keys known = LATEST[slot];
        if (known == null || !matches(known.utf8, bytes, start, end)) {
            known = new Keys(Arrays.copyOfRange(bytes, start, end));
            LATEST[slot] = known;
        }
        return known.text;
    }

    /** {@link Arrays#equals} takes longer to start than this takes over a short key. */
    static boolean matches(byte[] name, byte[] bytes, int start, int end) {
        if (name.length != end - start) {
            return false;
        }
        int same = 0;
        while (same < name.length && name[same] == bytes[start + same]) {
            same++;
        }
        return same == name.length;
    }
}
