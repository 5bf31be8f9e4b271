package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.collective.Placement;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.collective.Wiring.Graph;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.monitor.RankMap;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.Dialer;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.util.Deadline;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Connects a rank to every address of its two neighbours and, where all can, to the first address
 * of further ranks: in a small group all, and in a large one about log N. Then each pair settles
 * what carries its data.
 */
final class SocketLinker implements Linker {
  private static final int MOST_RANKS_IN_A_MESH = 16;

  private final SocketTransport transport;
  private final RankMap ranks;
  private final @Nullable Wiring root;
  private final int addresses;
  private final List<Connection> controls = new ArrayList<>();
  private final Map<Integer, List<Connection>> data = new TreeMap<>();
  private final LinkChoice choice;

  SocketLinker(SocketTransport transport, RankMap ranks, @Nullable Wiring root) {
    this.transport = transport;
    this.ranks = ranks;
    this.root = root;
    // Further addresses may be cables that lead only to the neighbours in the roster.
    addresses = transport.roster().isEveryoneInOrder(ranks) ? transport.addressesPerRank() : 1;
    choice = new LinkChoice(transport.settings(), transport.roster());
  }

  @Override
  public Wiring connect(Negotiation negotiation) throws IOException {
    negotiation.waiting().follow(transport.acceptor());
    Placement placement;
    Graph graph;
    try {
      placement =
          root == null
              ? HostSurvey.take(transport, negotiation)
              : root.placement().among(ranks.members());
      graph = makeConnections(negotiation, placement);
    } finally {
      transport.acceptor().discard(negotiation.session());
    }
    return new Wiring(
        Wiring.Wire.NUVEC,
        ranks.rank(),
        ranks.size(),
        choice.settle(data, negotiation),
        graph,
        graph == Graph.RING ? placement.inRankOrder() : placement,
        addresses);
  }

  @Override
  public List<Connection> controls() {
    return controls;
  }

  @Override
  public void close() {
    choice.close();
    controls.forEach(Connection::close);
    data.values().forEach(connections -> connections.forEach(Connection::close));
  }

  private Graph makeConnections(Negotiation negotiation, Placement placement) throws IOException {
    Graph wanted = wantedGraph();
    List<Purpose> direct = purposes(negotiation, 1, /* firstControl= */ 0);
    List<Leg> legs = legsToNeighbours(negotiation);
    // Of two ranks that are not neighbours, the lower dials.
    List<Integer> dialled = new ArrayList<>();
    List<Integer> diallers = new ArrayList<>();
    for (int peer : wanted.peers(placement, ranks.rank())) {
      if (peer != ranks.left() && peer != ranks.right()) {
        (peer > ranks.rank() ? dialled : diallers).add(ranks.member(peer));
      }
    }
    try (DirectLinkProbe probe = new DirectLinkProbe(transport, negotiation, direct)) {
      probe.startDialling(dialled);
      for (Leg leg : legs) {
        if (leg.dialled()) {
          dial(leg, negotiation);
        }
      }
      // Such a child communicator needs only paths that the root has shown to work.
      boolean required =
          root != null
              && (root.graph() == Graph.MESH || transport.roster().isEveryoneInOrder(ranks));
      // Up to three ranks are all neighbours.
      boolean linked =
          wanted != Graph.RING && (ranks.size() <= 3 || probe.vote(diallers, required));
      for (Leg leg : legs) {
        if (!leg.dialled()) {
          accept(ranks.member(leg.peer()), leg.purposes(), negotiation);
        }
      }
      if (!linked) {
        return Graph.RING;
      }
      probe.awaitConnections(connection -> add(connection, /* dialled= */ true));
      for (int member : diallers) {
        accept(member, direct, negotiation);
      }
      return wanted;
    }
  }

  private Graph wantedGraph() {
    if (root != null && root.graph() == Graph.RING) {
      return Graph.RING;
    }
    return ranks.size() <= MOST_RANKS_IN_A_MESH ? Graph.MESH : Graph.HYPERCUBE;
  }

  /** Towards the right neighbour, and then the left one, which in a pair is the same rank. */
  private List<Leg> legsToNeighbours(Negotiation negotiation) {
    // The connection that ran the roll call is the first address's control connection.
    List<Purpose> all = purposes(negotiation, addresses, /* firstControl= */ 1);
    if (transport.roster().isEveryoneInOrder(ranks)) {
      return List.of(new Leg(ranks.right(), true, all), new Leg(ranks.left(), false, all));
    }
    int index = ranks.size() == 2 ? 1 : 0;
    Purpose second = new Purpose(Purpose.Role.DATA, index, negotiation.session());
    return List.of(
        new Leg(ranks.right(), dialledInRoot(ranks.right()), all),
        new Leg(ranks.left(), dialledInRoot(ranks.left()), List.of(second)));
  }

  /** In a loop of cables a member's address leads to it only from the member on its left. */
  private boolean dialledInRoot(int peer) {
    int own = ranks.member(ranks.rank());
    int other = ranks.member(peer);
    int last = transport.roster().size() - 1;
    boolean closesTheRing = last > 1 && Math.abs(own - other) == last;
    return (own < other) != closesTheRing;
  }

  private void dial(Leg leg, Negotiation negotiation) throws IOException {
    int member = ranks.member(leg.peer());
    for (Purpose purpose : leg.purposes()) {
      Deadline deadline = negotiation.waiting().within(Dialer.HANDSHAKE_LIMIT);
      HostPort address = transport.addressOf(member, purpose.index() % addresses);
      add(Dialer.greet(address, transport.self(), member, purpose, deadline), /* dialled= */ true);
    }
  }

  private void accept(int member, List<Purpose> purposes, Negotiation negotiation)
      throws IOException {
    for (Purpose purpose : purposes) {
      Connection connection;
      while ((connection = transport.acceptor().take(member, purpose)) == null) {
        negotiation.pause("a link from " + negotiation.nameOf(member), null);
      }
      add(connection, /* dialled= */ false);
    }
  }

  /** Both ends list first the connections that the lower rank dialled. */
  private void add(Connection connection, boolean dialled) {
    Purpose purpose = connection.greeting().purpose();
    if (purpose.role() == Purpose.Role.CONTROL) {
      controls.add(connection);
      return;
    }
    int peer = ranks.rankOf(connection.peer());
    List<Connection> toPeer = data.computeIfAbsent(peer, unused -> new ArrayList<>());
    boolean byLowerRank = dialled == (ranks.rank() < peer);
    toPeer.add(byLowerRank ? Math.min(purpose.index(), toPeer.size()) : toPeer.size(), connection);
  }

  private List<Purpose> purposes(Negotiation negotiation, int addresses, int firstControl) {
    List<Purpose> purposes = new ArrayList<>();
    for (int index = 0; index < addresses; index++) {
      purposes.add(new Purpose(Purpose.Role.DATA, index, negotiation.session()));
      if (index >= firstControl && negotiation.needsControls()) {
        purposes.add(new Purpose(Purpose.Role.CONTROL, index, negotiation.session()));
      }
    }
    return purposes;
  }

  /** The connections to a neighbour, and whether this rank is the one that dials them. */
  private record Leg(int peer, boolean dialled, List<Purpose> purposes) {}
}
