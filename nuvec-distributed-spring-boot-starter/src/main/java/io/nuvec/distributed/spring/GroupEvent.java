package io.nuvec.distributed.spring;

import org.springframework.context.ApplicationEvent;

/**
 * A change in the state of the {@code Group} bean.
 *
 * <p>Events arrive in order on one thread of their own, from the time the context has created its
 * singletons. {@link GroupReadyEvent} has another. A listener may block and make collective calls:
 * that delays later events, but not the noticing of a failure or the forming of the next group.
 */
public abstract class GroupEvent extends ApplicationEvent {
  private final long generation;

  GroupEvent(Object source, long generation) {
    super(source);
    this.generation = generation;
  }

  /** The generation that the event is about; 0 if none ever formed. */
  public long getGeneration() {
    return generation;
  }
}
