package io.nuvec.distributed.spring;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.Member;
import java.util.List;

/**
 * The listeners of {@link GroupFormedEvent} have returned on every rank, so requests are served. It
 * is the cue for long work, such as training. These events have a thread of their own, and nothing
 * but the next of them waits for their listeners. A generation that ends sooner has none.
 */
public final class GroupReadyEvent extends GenerationEvent {
  /** Creates one for this generation's handle, as if it were this process's first. */
  public GroupReadyEvent(Object source, Group group) {
    this(source, group, List.of());
  }

  /** Creates one for this generation's handle, given the members of the generation before. */
  public GroupReadyEvent(Object source, Group group, List<Member> before) {
    super(source, group, before);
  }
}
