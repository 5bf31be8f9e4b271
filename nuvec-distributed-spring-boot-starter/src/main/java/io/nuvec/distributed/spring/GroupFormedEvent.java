package io.nuvec.distributed.spring;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.Member;
import java.util.List;

/**
 * A generation is up, the first included. Every rank gets one, so it is the cue for a resync.
 * Requests to {@code GroupTemplate} wait until its listeners have returned on every rank, so long
 * work belongs in {@link GroupReadyEvent}.
 */
public final class GroupFormedEvent extends GenerationEvent {
  /** Creates one for this generation's handle, as if it were this process's first. */
  public GroupFormedEvent(Object source, Group group) {
    this(source, group, List.of());
  }

  /** Creates one for this generation's handle, given the members of the generation before. */
  public GroupFormedEvent(Object source, Group group, List<Member> before) {
    super(source, group, before);
  }
}
