package io.nuvec.distributed.spring.template;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/**
 * A request as every rank sees it. Times are spans, since ranks share no clock.
 *
 * @param origin the caller's rank
 * @param id unique among the origin's requests
 * @param waitedNanos how long it had been queued when it was offered
 * @param remainingNanos how long it had left then
 */
@SuppressWarnings("ArrayRecordComponent")
record Invocation(
    int origin,
    long id,
    long waitedNanos,
    long remainingNanos,
    Results results,
    String listener,
    byte[] payload) {

  /** A larger payload is not in the offer: only the chosen one is worth its transfer. */
  private static final int MAX_INLINE = 4096;

  private static final int FIXED_BYTES = 3 * Long.BYTES + 1 + 2 * Integer.BYTES;

  /** Whose results the caller wants. */
  enum Results {
    NONE,
    OWN,
    ALL
  }

  static long waitedNanos(ByteBuffer offer) {
    return offer.getLong(offer.position());
  }

  /** Unless {@link #isInline}, the payload is blank, for the origin's broadcast to fill. */
  static Invocation read(int origin, ByteBuffer offer) {
    long waited = offer.getLong();
    long remaining = offer.getLong();
    long id = offer.getLong();
    Results results = Results.values()[offer.get()];
    byte[] name = new byte[offer.getInt()];
    byte[] payload = new byte[offer.getInt()];
    offer.get(name).get(payload, 0, offer.remaining());
    return new Invocation(origin, id, waited, remaining, results, new String(name, UTF_8), payload);
  }

  boolean isInline() {
    return payload.length <= MAX_INLINE;
  }

  @SuppressWarnings("EnumOrdinal")
  ByteBuffer write() {
    byte[] name = listener.getBytes(UTF_8);
    int inline = isInline() ? payload.length : 0;
    return Frame.OFFER
        .allocate(FIXED_BYTES + name.length + inline)
        .putLong(waitedNanos)
        .putLong(remainingNanos)
        .putLong(id)
        .put((byte) results.ordinal())
        .putInt(name.length)
        .putInt(payload.length)
        .put(name)
        .put(payload, 0, inline);
  }
}
