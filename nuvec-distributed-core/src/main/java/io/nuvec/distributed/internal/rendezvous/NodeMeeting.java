package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.group.ChildFactory;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.monitor.Node;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Connection;
import java.io.IOException;
import java.util.List;

/**
 * Members on the nuvec wire. Their nodes start first, and every communicator, the root included,
 * then forms over the nodes' control network.
 *
 * @param controls connections that join all members by some path, on which nothing is under way
 * @param linker from the transport, for the root communicator
 */
public record NodeMeeting(
    Roster roster, List<Connection> controls, Transport transport, Linker linker)
    implements Meeting {

  @Override
  public Communicator link(Forming forming) throws IOException {
    Node node = startNode(forming.settings());
    ChildFactory sides = new NodeChildFactory(node, transport, forming.settings());
    return forming.link(
        linker,
        new Negotiation(node, node.root(), forming.waiting()),
        wiring -> {
          node.addControls(linker.controls());
          return forming.start(wiring, node.root(), roster, transport, sides);
        });
  }

  private Node startNode(GroupSettings settings) throws IOException {
    try {
      Node node = new Node(roster, controls, settings);
      node.start();
      return node;
    } catch (IOException | RuntimeException | Error e) {
      controls.forEach(Connection::close);
      linker.close();
      throw e;
    }
  }
}
