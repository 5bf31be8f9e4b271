package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;

/**
 * A request as every rank sees it. Times are spans, since ranks share no clock.
 *
 * @param origin the caller's rank
 * @param id unique among the origin's requests
 * @param waitedNanos how long it had been queued when it was offered
 * @param remainingNanos how long it had left then
 * @param content unless {@link #isInline}, without its payload on other ranks until {@link
 *     #sharePayload}
 */
record Invocation(
    int origin,
    long id,
    long waitedNanos,
    long remainingNanos,
    Content content,
    int payloadLength) {
  /** A larger payload is not in the offer: only a chosen one is worth its transfer. */
  private static final int MAX_INLINE = 4096;

  String listener() {
    return content.listener();
  }

  Results results() {
    return content.results();
  }

  boolean isInline() {
    return payloadLength <= MAX_INLINE;
  }

  /** A collective, once all ranks have chosen this invocation. Gives it with its payload. */
  Invocation sharePayload(Group ranks) {
    if (isInline()) {
      return this;
    }
    Payload payload = content.payload();
    byte[] bytes = ranks.rank() == origin ? payload.bytes() : new byte[payloadLength];
    ranks.broadcast(TypedBuffer.of(bytes), origin);
    Payload whole = new Payload(payload.kind(), payload.dtype(), bytes);
    return new Invocation(
        origin, id, waitedNanos, remainingNanos, content.with(whole), payloadLength);
  }
}
