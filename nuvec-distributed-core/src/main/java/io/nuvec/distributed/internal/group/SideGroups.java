package io.nuvec.distributed.internal.group;

/** Forms the side groups of one root communicator. */
public interface SideGroups {
  /** See {@link FormedGroup#openSide(long, List)}. */
  ConnectedGroup open(long id, Formation.Parent parent);
}
