package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.group.Formation;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.link.Sleeper;
import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.monitor.Monitor;
import io.nuvec.distributed.support.Ranks;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;

/**
 * The real schedules on links in memory, which count steps and bytes. A link holds so little that a
 * schedule which relies on buffering hangs.
 */
final class CountedNetwork {
  private static final int MESSAGE_BYTES = 4096;

  private final String hosts;
  private final Wiring.Graph graph;
  private final Map<List<Integer>, BlockingQueue<Message>> queues = new HashMap<>();
  private final AtomicLongArray bytesOut = new AtomicLongArray(128);

  /** For each rank, the longest chain of messages that has reached it. */
  private final int[] steps;

  /** A letter for each rank's host, such as ABAB. */
  CountedNetwork(String hosts, Wiring.Graph graph) {
    this.hosts = hosts;
    this.graph = graph;
    steps = new int[hosts.length()];
  }

  CountedNetwork run(Ranks.Action<Group> program) {
    List<Group> groups = IntStream.range(0, steps.length).mapToObj(this::group).toList();
    try {
      Ranks.each(groups, program);
    } finally {
      Ranks.close(groups);
    }
    return this;
  }

  int steps() {
    return Arrays.stream(steps).max().orElseThrow();
  }

  long mostBytesOutOfAHost() {
    return hosts.chars().mapToLong(bytesOut::get).max().orElseThrow();
  }

  private Group group(int rank) {
    Placement placement = Placement.of(hosts.chars().boxed().toList());
    placement = graph == Wiring.Graph.RING ? placement.inRankOrder() : placement;
    Map<Integer, List<Link>> links = new HashMap<>();
    graph.peers(placement, rank).forEach(peer -> links.put(peer, List.of(new End(rank, peer))));
    Wiring wiring = new Wiring(Wiring.Wire.NUVEC, rank, steps.length, links, graph, placement, 1);
    Monitor watch = new Unwatched(wiring);
    Collectives collectives = new Collectives(wiring, watch.exchange());
    return Communicator.start(
            new Formation(watch, collectives, 1, List.of(), Map.of(), null, null, () -> {}))
        .handle();
  }

  private BlockingQueue<Message> queue(int from, int to) {
    return queues.computeIfAbsent(List.of(from, to), pair -> new ArrayBlockingQueue<>(2));
  }

  private record Message(Memory bytes, int steps) {}

  private static final class Unwatched extends Monitor {
    Unwatched(Wiring wiring) {
      super(wiring, new CallStatistics());
    }

    @Override
    public void checkWait(int peer, long nanos) {
      checkAlive();
    }

    @Override
    protected void onStart() {}

    @Override
    protected void onEnd() {
      newThread(Duration.ofMillis(1)).start();
    }

    @Override
    protected void lookAtPeers() {}
  }

  private final class End implements Link {
    private final int rank;
    private final boolean leavesHost;
    private final BlockingQueue<Message> out;
    private final BlockingQueue<Message> in;
    private Memory window = Memory.wrap(ByteBuffer.allocate(0));
    private int consumed;
    private Memory staged = Memory.wrap(ByteBuffer.allocate(MESSAGE_BYTES));
    private int filled;

    End(int rank, int peer) {
      this.rank = rank;
      leavesHost = hosts.charAt(rank) != hosts.charAt(peer);
      out = queue(rank, peer);
      in = queue(peer, rank);
    }

    @Override
    public long write(Memory source, long offset, long bytes) {
      int count = (int) Math.min(bytes, MESSAGE_BYTES - filled);
      source.copyTo(offset, staged, filled, count);
      filled += count;
      bytesOut.addAndGet(hosts.charAt(rank), leavesHost ? count : 0);
      return count;
    }

    @Override
    public boolean flush() {
      if (filled > 0 && out.offer(new Message(staged.slice(0, filled), steps[rank] + 1))) {
        staged = Memory.wrap(ByteBuffer.allocate(MESSAGE_BYTES));
        filled = 0;
      }
      return filled == 0;
    }

    @Override
    public int poll() {
      if (consumed == window.size() && !in.isEmpty()) {
        Message message = in.remove();
        steps[rank] = Math.max(steps[rank], message.steps());
        window = message.bytes();
        consumed = 0;
      }
      return (int) window.size() - consumed;
    }

    @Override
    public Memory window() {
      return window;
    }

    @Override
    public long windowOffset() {
      return consumed;
    }

    @Override
    public void consume(int bytes) {
      consumed += bytes;
    }

    @Override
    public void prepareSleep(Sleeper sleeper, boolean reading, boolean writing) {
      sleeper.wakeToPoll();
    }

    @Override
    public String transport() {
      return "counted";
    }

    @Override
    public boolean drain() {
      return true;
    }

    @Override
    public void close() {}
  }
}
