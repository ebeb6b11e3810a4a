package io.github.crossqueue;

import org.jspecify.annotations.Nullable;

/** The exports of the JNI crate. None blocks but {@link #poll} and {@link #awaitBriefly}, none throws, and none calls back. */
final class Native {
    private Native() {}

    /** The shape of every operation. */
    @FunctionalInterface
    interface Operation {
        /**
         * Answers with a {@link Reply}. One that fits is written to {@code room}, after its length in two bytes, and
         * then the array returned is its large body, if it has one. Any other reply is returned.
         *
         * @param handle the object that it works on
         * @param token what {@link #poll} later reports its completion under
         * @param request a {@link RequestBuffer}, of which {@code length} units are used
         */
        byte @Nullable [] call(long handle, long token, char[] request, int length, byte[] room);
    }

    /** An export returns null when the heap has no room for its reply. */
    static byte[] allocated(byte @Nullable [] reply) {
        if (reply == null) {
            throw new OutOfMemoryError("no room for a reply from Crossqueue's native library");
        }
        return reply;
    }

    /** Does nothing, but fails to link to a library that lays out requests or replies in another way. */
    static native void speaksLayout3();

    /** Waits for completions, and returns all that there are. */
    static native byte[] poll(int timeoutMillis);

    /** Frees an object, if it is still there. */
    static native void release(long handle);

    /** Writes part of a request to native memory, which zero asks for, and answers with its id. */
    static native byte[] requestSpill(long spill, int position, char[] units, int length, byte[] room);

    /** The reply of the blocking operation that this thread just began; none or empty if {@link #reportLater} is due. */
    static native byte @Nullable [] awaitBriefly();

    static native byte[] reportLater(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] celeryEncoderOpen(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] celeryEncode(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] celeryOpen(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] celerySend(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] celeryPrepare(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] celeryHold(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] celeryDeliver(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] celeryPrepareHeld(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] celeryCheckHealth(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] celeryParts(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] celeryWait(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] celeryState(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] celeryWatch(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] celeryRestoreGroup(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] celeryForget(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] celeryRevoke(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] celeryPing(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] celeryRegistered(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] celeryClose(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] updatesNext(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] laravelEncoderOpen(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] laravelEncode(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] laravelOpen(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] laravelDispatch(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] laravelHold(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] laravelDeliver(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] laravelCheckHealth(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] laravelClose(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] nameRegister(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] logTake(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] envelopeDecode(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] envelopeValidate(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] publisherOpen(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] publisherPublish(long handle, long token, char[] request, int length, byte[] room);

    /** As {@link #publisherPublish}, which would copy the body twice more on its way through the request. */
    static native byte[] publisherPublishBody(
            long handle, long token, char[] request, int length, byte[] room, byte[] body);

    static native byte[] publisherRequest(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] publisherDeclare(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] publisherClose(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] consumerOpen(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] consumerReceive(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] consumerCount(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] consumerPurge(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] consumerClose(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] deliveryAck(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] deliveryReject(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] deliveryRequeue(long handle, long token, char[] request, int length, byte[] room);

    static native byte[] deliveryReply(long handle, long token, char[] request, int length, byte[] room);
}
