package io.github.crossqueue;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Map keys that the core has learned, so that a request need only number them. A key's hash picks its slot, and the first
 * key to be seen there many times in a row keeps it. Keys that are data seldom are, so they leave the slots free.
 */
final class Names {
    static final int NONE = -1;

    /** As in the JNI crate's {@code names.rs}. */
    private static final int SLOTS = 4096;

    /** The core takes no longer one. */
    private static final int LONGEST = 28;

    private static final int SIGHTINGS = 64;

    private static final @Nullable String[] LEARNED = new String[SLOTS];

    // Threads may race on these, which only hastens or delays the learning.
    private static final int[] LATEST_HASH = new int[SLOTS];
    private static final int[] RUN = new int[SLOTS];

    private Names() {}

    /** The slot that has {@code key}, or {@link #NONE}. */
    @SuppressWarnings("ReferenceEquality") // Most keys are literals, and the other way compares the rest.
    static int slot(String key) {
        int hash = key.hashCode();
        int slot = (hash ^ hash >>> 12) & (SLOTS - 1);
        return LEARNED[slot] == key || has(slot, key) ? slot : NONE;
    }

    private static boolean has(int slot, String key) {
        String learned = LEARNED[slot];
        if (learned == null && key.length() <= LONGEST) {
            notice(key, key.hashCode(), slot);
        }
        return key.equals(learned);
    }

    private static void notice(String key, int hash, int slot) {
        int run = LATEST_HASH[slot] == hash ? RUN[slot] + 1 : 1;
        // A key that the core refuses stays at the end of its run, and is not offered again.
        if (run <= SIGHTINGS) {
            LATEST_HASH[slot] = hash;
            RUN[slot] = run;
            if (run == SIGHTINGS
                    && Handle.NONE
                            .call(Native::nameRegister, List.of(slot, key))
                            .flag()) {
                LEARNED[slot] = key;
            }
        }
    }
}
