package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.collective.Collectives;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.monitor.Monitor;
import io.nuvec.distributed.internal.monitor.RankMap;
import io.nuvec.distributed.internal.monitor.SoloMonitor;
import io.nuvec.distributed.internal.net.WireVersion;
import io.nuvec.distributed.internal.util.MemberNames;
import io.nuvec.distributed.internal.util.RankNames;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What forming hands over to become a communicator.
 *
 * @param monitor owns the links, and has not been started
 * @param collectives the schedules of the wire, over the exchange of the monitor
 * @param members in rank order
 * @param details for health: {@code backend} and whatever else the transport knows. The wire and
 *     the topology are added.
 * @param children null where there can be no child communicator
 * @param parent null for a root communicator
 * @param release frees what the rendezvous holds, such as its listener, after the links are closed
 */
public record Formation(
    Monitor monitor,
    Collectives collectives,
    long generation,
    List<Member> members,
    Map<String, String> details,
    @Nullable ChildFactory children,
    @Nullable Parent parent,
    Runnable release) {
  static Formation alone(
      long generation,
      Member member,
      MemberNames names,
      CallStatistics statistics,
      @Nullable Parent parent) {
    Monitor monitor = new SoloMonitor(names, statistics);
    ChildFactory children = (id, root) -> Communicator.start(aloneIn(root));
    return new Formation(
        monitor,
        new Collectives(monitor.wiring(), monitor.exchange()),
        generation,
        List.of(member),
        Map.of("backend", "none"),
        children,
        parent,
        () -> {});
  }

  static Formation aloneIn(Parent parent) {
    MemberNames names = parent.monitor().names().among(parent.ranks().members());
    return alone(
        parent.root().generation(), parent.members().get(0), names, parent.statistics(), parent);
  }

  Map<String, String> allDetails() {
    Wiring wiring = monitor.wiring();
    Map<String, String> all = new LinkedHashMap<>(details);
    all.put("wire", wiring.wire().name().toLowerCase(Locale.ROOT));
    if (wiring.wire() == Wiring.Wire.NUVEC) {
      all.put("wire-version", Integer.toString(WireVersion.CURRENT));
    }
    all.put(
        "topology", wiring.size() == 1 ? "single" : wiring.graph().name().toLowerCase(Locale.ROOT));
    if (wiring.placement().distinctHosts() > 1) {
      all.put("hosts", Long.toString(wiring.placement().distinctHosts()));
    }
    if (parent != null && parent.isSplit()) {
      all.put("sub-group", RankNames.of(parent.ranks().members()));
    }
    return all;
  }

  /**
   * The root communicator that a child ends with, and which of its ranks that has.
   *
   * @param splitFrom for a sub-group, the communicator in whose {@code split} it forms
   * @param counted whether its calls are the application's, and so count in the metrics
   */
  public record Parent(
      Communicator root, RankMap ranks, @Nullable Monitor splitFrom, boolean counted) {
    public Monitor monitor() {
      return root.monitor();
    }

    public List<Member> members() {
      return ranks.members().stream().map(root.members()::get).toList();
    }

    public boolean isSplit() {
      return splitFrom != null;
    }

    /** Without {@code splitFrom}, or a sub-group would keep all its closed ancestors in memory. */
    Parent afterForming() {
      return new Parent(root, ranks, null, counted);
    }

    /** Throws if forming is no use. In a split this thread is in a call, and has its duties. */
    public void checkAlive() {
      if (splitFrom != null) {
        splitFrom.checkAlive();
        splitFrom.admit();
      }
      monitor().throwIfDown();
    }

    public CallStatistics statistics() {
      return counted
          ? monitor().exchange().statistics().among(ranks.members())
          : new CallStatistics();
    }
  }
}
