package io.nuvec.distributed.spring;

/** The {@code Group} bean was closed, by itself or with its context. No event follows. */
public final class GroupClosedEvent extends GroupEvent {
  /** Creates one that names the last generation. */
  public GroupClosedEvent(Object source, long generation) {
    super(source, generation);
  }
}
