package io.nuvec.distributed.spring;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.Member;
import java.util.List;
import java.util.Set;

/** A generation is up, the first included. Every rank gets one, so it is the cue for a resync. */
public final class GroupFormedEvent extends GroupEvent {
  private final transient Group group;
  private final transient List<Member> before;

  /** Creates one for this generation's handle, as if it were this process's first. */
  public GroupFormedEvent(Object source, Group group) {
    this(source, group, List.of());
  }

  /** Creates one for this generation's handle, given the members of the generation before. */
  public GroupFormedEvent(Object source, Group group, List<Member> before) {
    super(source, group.generation());
    this.group = group;
    this.before = List.copyOf(before);
  }

  /** The generation's handle, as from {@link Group#current}. It may have failed since. */
  public Group getGroup() {
    return group;
  }

  /**
   * The members that were not in this process's last generation, in rank order. In its first, that
   * is all of them. So the answer can differ between ranks, and must not decide on a collective.
   */
  public List<Member> getJoined() {
    return without(group.members(), before);
  }

  /** The members of this process's last generation that have left or were lost. */
  public List<Member> getLeft() {
    return without(before, group.members());
  }

  private static List<Member> without(List<Member> members, List<Member> others) {
    Set<Member> excluded = Set.copyOf(others);
    return members.stream().filter(member -> !excluded.contains(member)).toList();
  }
}
