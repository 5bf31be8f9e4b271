package io.nuvec.distributed.spring.actuate;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.lifecycle.GroupObserver;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

/**
 * A counter for each peer with a link, which lasts while that process is a member. Calls add to
 * totals by rank, so a counter takes what its peer's rank gains during each generation.
 */
final class WaitCounters implements GroupObserver {
  private final MeterRegistry registry;
  private final CallStatistics statistics;
  private final Map<Long, PeerWait> byProcess = new HashMap<>();

  WaitCounters(MeterRegistry registry, CallStatistics statistics) {
    this.registry = registry;
    this.statistics = statistics;
  }

  @Override
  public void formed(Communicator group) {
    // First, since a restart has the tag of the process that it replaces.
    Set<Long> gone = new HashSet<>(byProcess.keySet());
    IntStream.range(0, group.size()).mapToObj(group::processOf).forEach(gone::remove);
    gone.forEach(
        process -> registry.remove(Objects.requireNonNull(byProcess.remove(process)).counter));

    for (GroupHealth.Peer peer : group.health().peers()) {
      if (!peer.transport().equals("none")) {
        String id = group.members().get(peer.rank()).id();
        byProcess
            .computeIfAbsent(group.processOf(peer.rank()), process -> new PeerWait(id))
            .follow(group, peer.rank());
      }
    }
  }

  private final class PeerWait {
    private final FunctionCounter counter;
    private LongSupplier nanos = () -> 0;

    PeerWait(String memberId) {
      counter =
          FunctionCounter.builder("nuvec.peer.wait", this, wait -> wait.nanos() / 1e9)
              .description("Time in which calls could only wait on the link to this member")
              .baseUnit("seconds")
              .tag("peer", memberId)
              .register(registry);
    }

    void follow(Communicator generation, int rank) {
      count(rank);
      if (generation.membership() != null) {
        generation.whenDown(this::hold);
      }
    }

    private synchronized long nanos() {
      return nanos.getAsLong();
    }

    private synchronized void count(int rank) {
      long offset = nanos() - statistics.waitedNanos(rank);
      nanos = () -> offset + statistics.waitedNanos(rank);
    }

    /** Its rank may be another process's from now on. */
    private synchronized void hold() {
      long total = nanos();
      nanos = () -> total;
    }
  }
}
