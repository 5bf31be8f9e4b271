package io.nuvec.distributed.spring;

import io.nuvec.distributed.Group;

/** A generation is up, the first included. Every rank gets one, so it is the cue for a resync. */
public final class GroupFormedEvent extends GroupEvent {
  private final transient Group group;

  /** Creates one for this generation's handle. */
  public GroupFormedEvent(Object source, Group group) {
    super(source, group.generation());
    this.group = group;
  }

  /** The generation's handle, as from {@link Group#current}. It may have failed since. */
  public Group getGroup() {
    return group;
  }
}
