package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.group.Formation;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.link.TcpLink;
import io.nuvec.distributed.internal.mlx.MlxCollectives;
import io.nuvec.distributed.internal.mlx.MlxMonitor;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Acceptor;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** A ring on MLX's wire. Its silent connections are its links, and it has no node. */
record MlxMeeting(
    RingLayout layout, long generation, Acceptor listener, List<TcpLink> left, List<TcpLink> right)
    implements Meeting {

  @Override
  public Communicator link(Forming forming) {
    try {
      return start(forming);
    } catch (RuntimeException | Error e) {
      left.forEach(TcpLink::close);
      right.forEach(TcpLink::close);
      throw e;
    }
  }

  private Communicator start(Forming forming) {
    // As MLX does: this is how a left neighbour that has yet to ask learns the verdict.
    listener.close();
    Map<Integer, List<Link>> links = new TreeMap<>();
    links.computeIfAbsent(layout.left(), peer -> new ArrayList<>()).addAll(left);
    links.computeIfAbsent(layout.right(), peer -> new ArrayList<>()).addAll(right);
    Wiring wiring =
        new Wiring(
            Wiring.Wire.MLX, layout.rank(), layout.size(), links, false, layout.addressesPerRank());
    MlxMonitor watch =
        new MlxMonitor(wiring, forming.settings().callTimeout(), forming.statistics());
    MlxCollectives collectives = new MlxCollectives(wiring, watch.exchange());
    List<Member> members =
        IntStream.range(0, layout.size())
            .mapToObj(rank -> Roster.member(rank, layout.hosts()))
            .toList();
    Map<String, String> details = Map.of("backend", "ring");
    return Communicator.start(
        new Formation(
            watch, collectives, generation, members, details, null, null, forming.release()));
  }
}
