package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.GroupHealth.PeerState;
import io.nuvec.distributed.GroupStatus;
import io.nuvec.distributed.GroupStatus.MemberStatus;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.engine.Call;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.monitor.Failure;
import io.nuvec.distributed.internal.monitor.Monitor;
import io.nuvec.distributed.internal.monitor.RankProgress;
import io.nuvec.distributed.internal.monitor.Silence;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What a monitor knows, in the public types. */
final class Reports {
  private Reports() {}

  static GroupHealth health(
      Monitor monitor, Map<String, String> details, @Nullable Membership membership) {
    Failure cause = monitor.downCause();
    GroupHealth health = cause == null ? GroupHealth.up() : GroupHealth.down(cause.toException());
    Map<String, String> all = new LinkedHashMap<>(details);
    if (cause == null && membership != null) {
      all.putAll(membership.details());
    }
    List<String> silent = monitor.silentMembers();
    if (!silent.isEmpty()) {
      all.put("silent", String.join("; ", silent));
    }
    Map<Integer, Silence> silences = monitor.silences();
    return health
        .withDetails(all)
        .withPeers(
            IntStream.range(0, monitor.wiring().size())
                .filter(peer -> peer != monitor.wiring().rank())
                .mapToObj(peer -> peer(monitor, peer, silences.get(peer)))
                .toList())
        .withSilences(
            silences.entrySet().stream()
                .collect(Collectors.toMap(Map.Entry::getKey, peer -> peer.getValue().length())));
  }

  static GroupStatus status(Monitor monitor, List<Member> members) {
    List<RankProgress> progress = monitor.progress();
    Map<Integer, Duration> silences = RankProgress.overdueAmong(progress);
    monitor.silences().forEach((peer, silence) -> silences.put(peer, silence.length()));
    silences.remove(monitor.wiring().rank());
    List<MemberStatus> all = new ArrayList<>();
    for (int rank = 0; rank < members.size(); rank++) {
      all.add(
          new MemberStatus(
              rank,
              members.get(rank),
              silences.getOrDefault(rank, Duration.ZERO),
              progress.get(rank).collectives(),
              Optional.ofNullable(progress.get(rank).call()).map(Call::numbered)));
    }
    return new GroupStatus(all, monitor.straggler().stream().mapToObj(members::get).findAny());
  }

  private static GroupHealth.Peer peer(Monitor monitor, int peer, @Nullable Silence silence) {
    List<Link> links = monitor.wiring().linksTo(peer);
    String transport = links.isEmpty() ? "none" : links.get(0).transport();
    PeerState state = monitor.stateOf(peer);
    boolean silent = state == PeerState.UP && silence != null && silence.overdue();
    return new GroupHealth.Peer(peer, silent ? PeerState.SILENT : state, transport);
  }
}
