package io.nuvec.distributed.internal.ring;

import io.nuvec.distributed.internal.collective.CallStatistics;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.control.Connection;
import io.nuvec.distributed.internal.control.Dialer;
import io.nuvec.distributed.internal.control.Purpose;
import io.nuvec.distributed.internal.control.Purpose.Role;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.membership.Membership;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * The second half of forming, once all ranks are known to be ours: makes the links.
 *
 * <p>Every data connection has a control connection to the same address, so that heartbeats cross
 * each path that data does.
 */
final class Linking implements Closeable {
  private static final int MOST_RANKS_IN_A_MESH = 16;

  private final RingContext ring;
  private final RingLayout layout;
  private final long session;
  private final Rounds rounds;
  private final List<Connection> controls = new ArrayList<>();
  private final Map<Integer, List<Connection>> data = new TreeMap<>();
  private final List<LinkChoice> choices = new ArrayList<>();
  private final Map<Integer, List<Link>> links = new TreeMap<>();
  private boolean handedOver;

  Linking(RingContext ring, RollCall.AllOurs ours) {
    this.ring = ring;
    layout = ring.layout();
    session = ours.session();
    rounds = new Rounds(ring, ours.left(), ours.right());
    controls.addAll(List.of(ours.left(), ours.right()));
  }

  /** Throws an {@link IOException} if a rank drops out, and forming must start over. */
  Membership run(CallStatistics statistics) throws IOException {
    boolean mesh = connect();
    chooseLinks();
    rounds.finish();
    Wiring wiring =
        new Wiring(Wiring.Wire.NUVEC, layout.rank(), layout.size(), links, mesh, layout.width());
    Membership membership = new Membership(wiring, controls, ring.settings(), statistics);
    handedOver = true;
    return membership;
  }

  @Override
  public void close() {
    ring.listener().discard(session);
    choices.forEach(LinkChoice::close);
    if (!handedOver) {
      controls.forEach(Connection::close);
      data.values().forEach(connections -> connections.forEach(Connection::close));
      links.values().forEach(made -> made.forEach(Link::close));
    }
  }

  /** Returns whether all ranks are linked to all. */
  private boolean connect() throws IOException {
    boolean tryMesh =
        layout.size() <= MOST_RANKS_IN_A_MESH && (ring.parent() == null || ring.parent().mesh());
    List<Integer> distant = tryMesh ? distantRanks() : List.of();
    try (DirectLinks direct = new DirectLinks(ring)) {
      for (int peer : distant) {
        if (peer > layout.rank()) {
          direct.dial(peer, purpose(Role.DATA, 0));
          direct.dial(peer, purpose(Role.CONTROL, 0));
        }
      }
      dialRight();
      rounds.until(direct::isSettled, "an answer on its direct links");
      boolean mesh = rounds.allAgree(tryMesh && direct.allCameUp());
      for (Purpose purpose : betweenNeighbours()) {
        add(rounds.accepted(layout.left(), purpose), /* dialled= */ false);
      }
      if (mesh) {
        direct.take().forEach(connection -> add(connection, /* dialled= */ true));
        acceptDirect(distant);
      }
      return mesh;
    }
  }

  private void dialRight() throws IOException {
    int right = layout.right();
    for (Purpose purpose : betweenNeighbours()) {
      add(
          Dialer.greet(
              ring.addressOf(right, purpose.index()),
              ring.self(),
              right,
              purpose,
              ring.waiting().within(Dialer.HANDSHAKE_LIMIT)),
          /* dialled= */ true);
    }
  }

  private void acceptDirect(List<Integer> distant) throws IOException {
    for (int peer : distant) {
      if (peer < layout.rank()) {
        add(rounds.accepted(peer, purpose(Role.DATA, 0)), /* dialled= */ false);
        add(rounds.accepted(peer, purpose(Role.CONTROL, 0)), /* dialled= */ false);
      }
    }
  }

  /** Both ends list first the connections that the lower rank dialled. */
  private void add(Connection connection, boolean dialled) {
    Purpose purpose = connection.greeting().purpose();
    if (purpose.role() == Role.CONTROL) {
      controls.add(connection);
      return;
    }
    List<Connection> toPeer = data.computeIfAbsent(connection.peer(), peer -> new ArrayList<>());
    boolean byLowerRank = dialled == (layout.rank() < connection.peer());
    toPeer.add(byLowerRank ? Math.min(purpose.index(), toPeer.size()) : toPeer.size(), connection);
  }

  private void chooseLinks() throws IOException {
    data.values().forEach(connections -> choices.add(new LinkChoice(ring, connections)));
    for (LinkChoice choice : choices) {
      choice.offer();
    }
    for (LinkChoice choice : choices) {
      choice.answer(rounds);
    }
    for (LinkChoice choice : choices) {
      choice.confirm(rounds);
    }
    for (LinkChoice choice : choices) {
      links.put(choice.peer(), choice.toLinks(rounds));
    }
  }

  /** The connection that ran the roll call is the first address's control connection. */
  private List<Purpose> betweenNeighbours() {
    List<Purpose> purposes = new ArrayList<>();
    for (int index = 0; index < layout.width(); index++) {
      purposes.add(purpose(Role.DATA, index));
      if (index > 0) {
        purposes.add(purpose(Role.CONTROL, index));
      }
    }
    return purposes;
  }

  private List<Integer> distantRanks() {
    return IntStream.range(0, layout.size())
        .filter(peer -> peer != layout.rank() && peer != layout.left() && peer != layout.right())
        .boxed()
        .toList();
  }

  private Purpose purpose(Role role, int index) {
    return new Purpose(role, ring.isSide(), index, session);
  }
}
