package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import java.util.Map;

/**
 * A request as every rank sees it. Times are spans, since ranks share no clock.
 *
 * @param origin the caller's rank
 * @param id unique among the origin's requests
 * @param waitedNanos how long it had been queued when it was offered
 * @param remainingNanos how long it had left then
 * @param payload unless {@link #isInline}, empty on other ranks until {@link #sharePayload}
 * @param headers what carries the caller's trace
 */
record Invocation(
    int origin,
    long id,
    long waitedNanos,
    long remainingNanos,
    Results results,
    String listener,
    Payload payload,
    int payloadLength,
    Map<String, String> headers) {

  /** A larger payload is not in the offer: only a chosen one is worth its transfer. */
  private static final int MAX_INLINE = 4096;

  boolean isInline() {
    return payloadLength <= MAX_INLINE;
  }

  /** A collective, once all ranks have chosen this invocation. Gives it with its payload. */
  Invocation sharePayload(Group ranks) {
    if (isInline()) {
      return this;
    }
    byte[] bytes = ranks.rank() == origin ? payload.bytes() : new byte[payloadLength];
    ranks.broadcast(TypedBuffer.of(bytes), origin);
    Payload whole = new Payload(payload.kind(), payload.dtype(), bytes);
    return new Invocation(
        origin, id, waitedNanos, remainingNanos, results, listener, whole, payloadLength, headers);
  }
}
