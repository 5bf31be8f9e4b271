package io.nuvec.distributed.spring.template.internal;

/** What a rank tells all others in a round. See {@link Messages} for the bytes. */
sealed interface Event {
  /**
   * A request for a free slot of that pool.
   *
   * @param backlogNanos how long the requests that wait behind it will run, in all
   */
  record Offer(int pool, long backlogNanos, Invocation invocation) implements Event {}

  /** More requests wait than that pool has slots with links. */
  record Wanted(int pool) implements Event {}

  /** The sender has the slot's new links, unless {@code failure} says why not. */
  record Linked(int slot, String failure) implements Event {}

  /** Sent once for each invocation: as the listener ends, or else at the deadline. */
  record Answered(int slot, Answer answer, boolean sharesResult) implements Event {}

  /** The listener runs on, long after the deadline. */
  record Stuck(int slot) implements Event {}

  /** The listener has ended, so the sender is done with the slot. */
  record Ended(int slot, Links.Usage usage) implements Event {}

  /** The news of a {@link Bulletin}. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or printed.
  record Posted(String topic, byte[] news) implements Event {}

  /** The sender shuts down. Nothing starts in this round, or after it on these links. */
  record Leaving() implements Event {}
}
