package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.group.ChildFactory;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.group.Formation;
import io.nuvec.distributed.internal.monitor.Channel;
import io.nuvec.distributed.internal.monitor.Node;
import io.nuvec.distributed.internal.monitor.RankMap;
import io.nuvec.distributed.internal.net.Abandoned;
import io.nuvec.distributed.internal.net.Sockets;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;

/** Opens further communicators on a running node, from any number of threads at once. */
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
    return Forming.side(
        settings,
        parent,
        forming -> {
          try {
            return attempt(id, parent, forming);
          } catch (IOException e) {
            boolean last =
                parent.isSplit() && attempts.incrementAndGet() == MOST_ATTEMPTS_OF_A_SPLIT;
            throw last ? new Abandoned("its links did not come up (" + Sockets.reason(e) + ")") : e;
          }
        });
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

  private Communicator attempt(long id, Formation.Parent parent, Forming forming)
      throws IOException {
    Linker linker = prepare(parent);
    Channel channel = node.open(id, parent.ranks());
    Negotiation negotiation = new Negotiation(node, channel, forming.waiting());
    try {
      negotiation.awaitSession();
    } catch (RuntimeException | Error e) {
      negotiation.giveUp(e);
      linker.close();
      throw e;
    }
    return forming.link(
        linker,
        negotiation,
        wiring -> forming.start(wiring, channel, node.roster(), transport, null));
  }

  /** In a split, a rank that cannot link still meets the others, so that they need not time out. */
  private Linker prepare(Formation.Parent parent) {
    try {
      return transport.prepare(parent.ranks(), parent.monitor().wiring());
    } catch (RuntimeException e) {
      if (!parent.isSplit()) {
        throw e;
      }
      return new Unable("rank " + node.roster().rank() + " cannot add links: " + e.getMessage());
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
