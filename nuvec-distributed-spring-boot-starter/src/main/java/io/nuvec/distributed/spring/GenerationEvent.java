package io.nuvec.distributed.spring;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.Member;
import java.util.List;
import java.util.Set;

/** An event that hands out a generation, and says who came and went. */
abstract class GenerationEvent extends GroupEvent {
  private final transient Group group;
  private final transient List<Member> before;

  GenerationEvent(Object source, Group group, List<Member> before) {
    super(source, group.generation());
    this.group = group;
    this.before = List.copyOf(before);
  }

  /** The generation's handle, as from {@link Group#current}. It may have failed since. */
  public Group getGroup() {
    return group;
  }

  /**
   * The members that are new since this process's last event of this type, in rank order. In its
   * first, that is all of them. So the answer can differ between ranks, and must not decide on a
   * collective.
   */
  public List<Member> getJoined() {
    return without(group.members(), before);
  }

  /** The members that have left or were lost since this process's last event of this type. */
  public List<Member> getLeft() {
    return without(before, group.members());
  }

  private static List<Member> without(List<Member> members, List<Member> others) {
    Set<Member> excluded = Set.copyOf(others);
    return members.stream().filter(member -> !excluded.contains(member)).toList();
  }
}
