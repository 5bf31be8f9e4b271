package io.nuvec.distributed.internal.forming;

import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.group.ConnectedGroup;
import io.nuvec.distributed.internal.group.Formation;
import io.nuvec.distributed.internal.group.SideGroups;
import io.nuvec.distributed.internal.node.Channel;
import io.nuvec.distributed.internal.node.Node;
import io.nuvec.distributed.internal.node.RankMap;
import io.nuvec.distributed.internal.transport.Linker;
import io.nuvec.distributed.internal.transport.Transport;
import java.io.IOException;

/** Opens further communicators on a running node, from any number of threads at once. */
record NodeSideGroups(Node node, Transport transport, GroupSettings settings)
    implements SideGroups {
  @Override
  public ConnectedGroup open(long id, Formation.Parent parent) {
    RankMap ranks = parent.ranks();
    if (parent.watch().wiring().graph() == Wiring.Graph.RING
        && !ranks.equals(node.roster().everyone())) {
      throw new UnsupportedOperationException(
          "this group links only neighbours, so a side group must have all its ranks, in order");
    }
    return Forming.side(settings, parent, forming -> attempt(id, parent, forming));
  }

  private ConnectedGroup attempt(long id, Formation.Parent parent, Forming forming)
      throws IOException {
    Linker linker = transport.prepare(parent.ranks(), parent.watch().wiring());
    Channel channel = node.open(id, parent.ranks());
    NodeNegotiation negotiation = new NodeNegotiation(node, channel, forming.waiting());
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
}
