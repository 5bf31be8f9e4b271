package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.group.ChildFactory;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.group.Formation;
import io.nuvec.distributed.internal.monitor.Node;
import io.nuvec.distributed.internal.monitor.RankMap;
import io.nuvec.distributed.internal.net.Abandoned;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Sockets;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;

/** Opens child communicators on a running node, from any number of threads at once. */
record NodeChildFactory(Node node, Transport transport, GroupSettings settings)
    implements ChildFactory {
  /** All ranks of a split are known to be there, so what fails this often will not get better. */
  private static final int MOST_ATTEMPTS_OF_A_SPLIT = 3;

  @Override
  public Communicator open(long id, Formation.Parent parent) {
    if (parent.monitor().wiring().graph() == Wiring.Graph.RING) {
      requireNeighbours(parent.ranks());
    }
    AtomicInteger attempts = new AtomicInteger();
    try (FormingWait waiting = new FormingWait(settings, true)) {
      waiting.alsoCheck(parent::checkAlive);
      return new Forming(
              settings,
              waiting,
              0,
              new Introductions(settings, 0),
              parent.statistics(),
              parent,
              () -> {})
          .retry(
              forming -> {
                try {
                  Linker linker = prepare(parent);
                  return forming.link(node, node.open(id, parent.ranks()), transport, linker);
                } catch (IOException e) {
                  boolean last =
                      parent.isSplit() && attempts.incrementAndGet() == MOST_ATTEMPTS_OF_A_SPLIT;
                  throw last
                      ? new Abandoned("its links did not come up (" + Sockets.reason(e) + ")")
                      : e;
                }
              });
    }
  }

  private void requireNeighbours(RankMap ranks) {
    for (int rank = 0; rank < ranks.size(); rank++) {
      int member = ranks.member(rank);
      int next = ranks.member((rank + 1) % ranks.size());
      if (RankMap.distance(member, next, node.roster().size()) > 1) {
        throw new UnsupportedOperationException(
            ("the whole group links only neighbours, and there is no route from its rank %d to its"
                    + " rank %d. Take one rank, two neighbours, or all in the order of the ring.")
                .formatted(member, next));
      }
    }
  }

  /** In a split, a rank that cannot link still meets the others, so that they need not time out. */
  private Linker prepare(Formation.Parent parent) {
    try {
      return transport.prepare(parent.ranks(), parent.monitor().wiring());
    } catch (RuntimeException e) {
      if (!parent.isSplit()) {
        throw e;
      }
      return new Unable(
          node.roster().names().of(node.roster().rank()) + " cannot add links: " + e.getMessage());
    }
  }

  private record Unable(String why) implements Linker {
    @Override
    public Wiring connect(Negotiation negotiation) throws Abandoned {
      throw new Abandoned(why);
    }

    @Override
    public void close() {}
  }
}
