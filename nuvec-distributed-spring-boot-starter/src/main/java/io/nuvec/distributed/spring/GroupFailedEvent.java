package io.nuvec.distributed.spring;

import io.nuvec.distributed.DistributedException;

/**
 * A generation has gone down, during a call or while idle. There is one for each at most, and none
 * when a member of an elastic group joins or leaves in good order.
 */
public final class GroupFailedEvent extends GroupEvent {
  private final DistributedException cause;

  /** Creates one. */
  public GroupFailedEvent(Object source, long generation, DistributedException cause) {
    super(source, generation);
    this.cause = cause;
  }

  /** Why it went down. */
  public DistributedException getCause() {
    return cause;
  }
}
