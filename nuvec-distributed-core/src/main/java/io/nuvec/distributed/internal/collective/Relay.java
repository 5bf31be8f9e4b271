package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.engine.Call.NOBODY;
import static io.nuvec.distributed.internal.engine.Exchange.AT_ONCE;

import io.nuvec.distributed.internal.engine.Exchange;
import io.nuvec.distributed.internal.engine.QueuedLink;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;

/**
 * Carries parts between ranks that have no link, through the ranks in between.
 *
 * <p>It works in rounds, each of which starts one piece of every part on its way, so that scratch
 * memory does not grow with the parts. A round is a fixed list of stages. In each, a rank sends
 * some peers one message each, with all the pieces that go that way. A hypercube takes about log N
 * stages: up each host's tree, across the corners, and down. A ring has one stage, in both
 * directions, so its pieces follow each other one rank apart and the last arrive N/2 - 1 rounds
 * late.
 *
 * <p>A piece names its two ranks and its length, so those in between need know nothing of the
 * counts, and read it straight into their next message. Each message also gives the longest part
 * that its sender has heard of. That reaches all ranks with the first pieces, and so they agree on
 * the number of rounds.
 */
final class Relay {
  /** The length of the message and the longest part. */
  private static final int PREFIX = 2 * Long.BYTES;

  /** A piece's sender, receiver and length, in 16, 16 and 32 bits. */
  private static final int LABEL = Long.BYTES;

  private static final long MESSAGE = (1 << 20) - PREFIX;

  /** Among hundreds of ranks on few hosts, messages grow instead of pieces shrinking further. */
  private static final long SMALLEST_PIECE = 64;

  private static final Hop[] NO_HOPS = {};

  private final Exchange exchange;
  private final int rank;
  private final int size;
  private final Map<Integer, Hop> hops = new HashMap<>();
  private final Hop[] towards;
  private final List<Stage> stages = new ArrayList<>();
  private final long mostPairsOnALink;

  private final int lateRounds;

  /** For each rank, how much of its part has arrived. */
  private final long[] arrived;

  private final Memory label = Memory.allocate(LABEL);
  private long longest;

  Relay(Collectives group) {
    exchange = group.exchange;
    rank = group.wiring.rank();
    size = group.wiring.size();
    IntUnaryOperator nextRank;
    if (group.topology.graph == Wiring.Graph.HYPERCUBE) {
      Hypercube cube = group.topology.hypercube;
      addStagesOf(cube);
      nextRank = cube::towards;
      mostPairsOnALink = cube.mostPairsOnALink();
      lateRounds = 0;
    } else {
      int left = group.wiring.left();
      int right = group.wiring.right();
      stages.add(swapWith(left, right));
      nextRank = to -> Math.floorMod(to - rank, size) <= size / 2 ? right : left;
      mostPairsOnALink = (long) (size / 2) * (size / 2 + 1) / 2;
      lateRounds = size / 2 - 1;
    }
    arrived = new long[size];
    towards = new Hop[size];
    for (int to = 0; to < size; to++) {
      if (to != rank) {
        towards[to] = hop(nextRank.applyAsInt(to));
      }
    }
  }

  /**
   * Moves all parts but this rank's own, and leaves its last sends for the caller to finish. {@code
   * mostParts} must be the same on all ranks.
   */
  void run(Parts sent, Parts received, long mostParts) {
    long share = MESSAGE / Math.min(mostParts, mostPairsOnALink) - LABEL;
    long piece = Math.max(SMALLEST_PIECE, share & -Long.BYTES);
    longest = 0;
    for (int to = 0; to < size; to++) {
      longest = Math.max(longest, to == rank ? 0 : sent.bytes(to));
    }
    Arrays.fill(arrived, 0);
    for (long round = 0; round < Math.max(1, Runs.size(longest, piece)) + lateRounds; round++) {
      startPieces(sent, round * piece, piece);
      for (int i = 0; i < stages.size(); i++) {
        swapMessages(stages.get(i), received);
      }
    }
  }

  void close() {
    for (Hop hop : hops.values()) {
      hop.next.close();
      hop.previous.close();
    }
  }

  private void addStagesOf(Hypercube cube) {
    Hop[] children = hopsTo(cube.children);
    stages.add(new Stage(NO_HOPS, children));
    if (cube.parent != NOBODY) {
      stages.add(swapWith(cube.parent));
    }
    for (int partner : cube.partners) {
      stages.add(swapWith(partner));
    }
    stages.add(new Stage(children, NO_HOPS));
  }

  private Stage swapWith(int... peers) {
    return new Stage(hopsTo(peers), hopsTo(peers));
  }

  private Hop[] hopsTo(int[] peers) {
    return Arrays.stream(peers).mapToObj(this::hop).toArray(Hop[]::new);
  }

  private Hop hop(int peer) {
    return hops.computeIfAbsent(peer, unused -> new Hop(exchange.linksTo(peer)[0]));
  }

  private void startPieces(Parts sent, long start, long piece) {
    for (int to = 0; to < size; to++) {
      long bytes = Math.min(piece, sent.bytes(to) - start);
      if (to != rank && bytes > 0) {
        Hop hop = towards[to];
        long at = hop.add(rank | ((long) to << Short.SIZE) | (bytes << Integer.SIZE));
        sent.memory(to).copyTo(sent.offset(to) + start, hop.message(), at, bytes);
      }
    }
  }

  private void swapMessages(Stage stage, Parts received) {
    for (Hop hop : stage.to) {
      hop.send();
    }
    // All at once, so that a peer that is in another call is noticed.
    for (Hop hop : stage.from) {
      hop.prefixArrival = exchange.receive(hop.link, hop.prefix, 0, PREFIX, AT_ONCE);
    }
    for (Hop hop : stage.from) {
      exchange.finish(hop.prefixArrival);
      longest = Math.max(longest, hop.prefix.getBits(Long.BYTES, Long.BYTES));
      long unread = hop.prefix.getBits(0, Long.BYTES) - PREFIX;
      while (unread > 0) {
        unread -= LABEL + readPiece(hop.link, received);
      }
    }
  }

  /** Returns its length. */
  private long readPiece(QueuedLink link, Parts received) {
    exchange.receiveAndWait(link, label, 0, LABEL);
    long bits = label.getBits(0, LABEL);
    int from = (char) bits;
    int to = (char) (bits >>> Short.SIZE);
    long bytes = lengthOf(bits);
    if (to == rank) {
      exchange.receiveAndWait(
          link, received.memory(from), received.offset(from) + arrived[from], bytes);
      arrived[from] += bytes;
    } else {
      long at = towards[to].add(bits);
      exchange.receiveAndWait(link, towards[to].message(), at, bytes);
    }
    return bytes;
  }

  private static long lengthOf(long label) {
    return label >>> Integer.SIZE;
  }

  private static final class Stage {
    final Hop[] to;
    final Hop[] from;

    Stage(Hop[] to, Hop[] from) {
      this.to = to;
      this.from = from;
    }
  }

  /** A peer, and two messages for it: the next is filled while the previous is still being sent. */
  private final class Hop {
    final QueuedLink link;
    final Memory prefix = Memory.allocate(PREFIX);
    long prefixArrival;
    Scratch next = new Scratch();
    Scratch previous = new Scratch();
    private long previousSend = AT_ONCE;
    private long filled = PREFIX;

    Hop(QueuedLink link) {
      this.link = link;
    }

    /** Makes room for a piece in the {@link #message}, and returns where its bytes go. */
    long add(long label) {
      long at = filled + LABEL;
      next.reserve(at + lengthOf(label), filled).setBits(filled, LABEL, label);
      filled = at + lengthOf(label);
      return at;
    }

    Memory message() {
      return next.reserve(filled, filled);
    }

    void send() {
      Memory message = message();
      message.setBits(0, Long.BYTES, filled);
      message.setBits(Long.BYTES, Long.BYTES, longest);
      exchange.finish(previousSend);
      previousSend = exchange.send(link, message, 0, filled, AT_ONCE);
      Scratch free = previous;
      previous = next;
      next = free;
      filled = PREFIX;
    }
  }
}
