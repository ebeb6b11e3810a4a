package io.github.crossqueue;

import org.jspecify.annotations.Nullable;

/** The exports of the JNI crate. None blocks but {@link #poll} and {@link #awaitBriefly}, none throws, and none calls back. */
final class Native {
    private Native() {}

    /** The shape of every operation. */
    @FunctionalInterface
    interface Operation {
        /**
         * Returns the bytes of a {@link Reply}.
         *
         * @param handle the object that it works on
         * @param token what {@link #poll} later reports its completion under
         * @param request a {@link RequestBuffer}, of which {@code length} units are used
         */
        byte[] call(long handle, long token, char[] request, int length);
    }

    /** An export returns null when the heap has no room for its reply. */
    static byte[] allocated(byte @Nullable [] reply) {
        if (reply == null) {
            throw new OutOfMemoryError("no room for a reply from Crossqueue's native library");
        }
        return reply;
    }

    /** Waits for completions, and returns all that there are. */
    static native byte[] poll(int timeoutMillis);

    /** Frees an object, if it is still there. */
    static native void release(long handle);

    /** Writes part of a request to native memory, which zero asks for, and answers with its id. */
    static native byte[] requestSpill(long spill, int position, char[] units, int length);

    /** The reply of the blocking operation that this thread just began; none or empty if {@link #reportLater} is due. */
    static native byte @Nullable [] awaitBriefly();

    static native byte[] reportLater(long handle, long token, char[] request, int length);

    static native byte[] celeryEncoderOpen(long handle, long token, char[] request, int length);

    static native byte[] celeryEncode(long handle, long token, char[] request, int length);

    static native byte[] celeryOpen(long handle, long token, char[] request, int length);

    static native byte[] celerySend(long handle, long token, char[] request, int length);

    static native byte[] celeryPrepare(long handle, long token, char[] request, int length);

    static native byte[] celeryHold(long handle, long token, char[] request, int length);

    static native byte[] celeryDeliver(long handle, long token, char[] request, int length);

    static native byte[] celeryPrepareHeld(long handle, long token, char[] request, int length);

    static native byte[] celeryCheckHealth(long handle, long token, char[] request, int length);

    static native byte[] celeryParts(long handle, long token, char[] request, int length);

    static native byte[] celeryWait(long handle, long token, char[] request, int length);

    static native byte[] celeryState(long handle, long token, char[] request, int length);

    static native byte[] celeryWatch(long handle, long token, char[] request, int length);

    static native byte[] celeryRestoreGroup(long handle, long token, char[] request, int length);

    static native byte[] celeryForget(long handle, long token, char[] request, int length);

    static native byte[] celeryRevoke(long handle, long token, char[] request, int length);

    static native byte[] celeryPing(long handle, long token, char[] request, int length);

    static native byte[] celeryRegistered(long handle, long token, char[] request, int length);

    static native byte[] celeryClose(long handle, long token, char[] request, int length);

    static native byte[] updatesNext(long handle, long token, char[] request, int length);

    static native byte[] laravelEncoderOpen(long handle, long token, char[] request, int length);

    static native byte[] laravelEncode(long handle, long token, char[] request, int length);

    static native byte[] laravelOpen(long handle, long token, char[] request, int length);

    static native byte[] laravelDispatch(long handle, long token, char[] request, int length);

    static native byte[] laravelHold(long handle, long token, char[] request, int length);

    static native byte[] laravelDeliver(long handle, long token, char[] request, int length);

    static native byte[] laravelCheckHealth(long handle, long token, char[] request, int length);

    static native byte[] laravelClose(long handle, long token, char[] request, int length);

    static native byte[] logTake(long handle, long token, char[] request, int length);

    static native byte[] envelopeDecode(long handle, long token, char[] request, int length);

    static native byte[] envelopeValidate(long handle, long token, char[] request, int length);

    static native byte[] publisherOpen(long handle, long token, char[] request, int length);

    static native byte[] publisherPublish(long handle, long token, char[] request, int length);

    static native byte[] publisherRequest(long handle, long token, char[] request, int length);

    static native byte[] publisherDeclare(long handle, long token, char[] request, int length);

    static native byte[] publisherClose(long handle, long token, char[] request, int length);

    static native byte[] consumerOpen(long handle, long token, char[] request, int length);

    static native byte[] consumerReceive(long handle, long token, char[] request, int length);

    static native byte[] consumerCount(long handle, long token, char[] request, int length);

    static native byte[] consumerPurge(long handle, long token, char[] request, int length);

    static native byte[] consumerClose(long handle, long token, char[] request, int length);

    static native byte[] deliveryAck(long handle, long token, char[] request, int length);

    static native byte[] deliveryReject(long handle, long token, char[] request, int length);

    static native byte[] deliveryRequeue(long handle, long token, char[] request, int length);

    static native byte[] deliveryReply(long handle, long token, char[] request, int length);
}
