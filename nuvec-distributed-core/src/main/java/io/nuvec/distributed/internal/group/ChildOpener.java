package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.collective.SubGroups;
import io.nuvec.distributed.internal.monitor.Monitor;
import io.nuvec.distributed.internal.monitor.RankMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Opens the children and the sub-groups of one communicator. */
final class ChildOpener implements SubGroups {
  private final Communicator owner;
  private final @Nullable ChildFactory factory;
  private final Formation.@Nullable Parent parent;

  ChildOpener(
      Communicator owner, @Nullable ChildFactory factory, Formation.@Nullable Parent parent) {
    this.owner = owner;
    this.factory = factory;
    this.parent = parent;
  }

  boolean canOpen() {
    return factory != null;
  }

  /** See {@link Communicator#openChild(long, List)}. */
  Communicator open(long id, List<Integer> ranks, @Nullable Monitor splitFrom) {
    if (factory == null) {
      throw new UnsupportedOperationException("only the nuvec wire has child communicators");
    }
    int rank = owner.rank();
    int size = owner.size();
    if (!ranks.contains(rank)
        || ranks.stream().filter(one -> one >= 0 && one < size).distinct().count() < ranks.size()) {
      throw new IllegalArgumentException(
          "a child needs distinct ranks below %d, with rank %d among them, but got %s"
              .formatted(size, rank, ranks));
    }
    owner.monitor().throwIfDown();
    RankMap map = new RankMap(List.copyOf(ranks), ranks.indexOf(rank));
    Formation.Parent itself =
        new Formation.Parent(owner, map, splitFrom, id != Communicator.UNCOUNTED_CHILD);
    return ranks.size() == 1
        ? Communicator.start(Formation.aloneIn(itself))
        : factory.open(id, itself);
  }

  @Override
  public long openSubGroups() {
    return owner.monitor().root().openSubGroups();
  }

  /** A sub-group of any depth is a child of the root, and so may outlive those in between. */
  @Override
  public Group openSubGroup(long id, List<Integer> ranks) {
    if (parent == null) {
      return open(id, ranks, owner.monitor()).handle();
    }
    List<Integer> inRoot = ranks.stream().map(parent.ranks()::member).toList();
    return parent.root().children().open(id, inRoot, owner.monitor()).handle();
  }
}
