package io.nuvec.distributed.internal.group;

/** Forms the child communicators of one root communicator. */
public interface ChildFactory {
  /** See {@link Communicator#openChild(long, List)}. */
  Communicator open(long id, Formation.Parent parent);
}
