package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.engine.Call.NOBODY;
import static io.nuvec.distributed.internal.engine.Exchange.AT_ONCE;

import io.nuvec.distributed.internal.engine.Exchange;
import io.nuvec.distributed.internal.engine.QueuedLink;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;

/**
 * Carries parts between ranks that have no link, through the ranks in between.
 *
 * <p>It works in rounds, each of which moves one piece of every part, so that scratch memory does
 * not grow with the parts. A round is a fixed list of stages. In each, a rank sends some peers one
 * message each, with all the pieces that go that way. A hypercube takes about log N stages: up each
 * host's tree, across the corners, and down. A ring takes N/2, in both directions at once.
 *
 * <p>A piece names its two ranks and its length, so those in between need know nothing of the
 * counts. Each message also gives the longest part that its sender has heard of. A round passes
 * that to all ranks, which so agree on the number of rounds.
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
    } else {
      int left = group.wiring.left();
      int right = group.wiring.right();
      stages.addAll(Collections.nCopies(size / 2, swapWith(left, right)));
      nextRank = to -> Math.floorMod(to - rank, size) <= size / 2 ? right : left;
      mostPairsOnALink = size / 2;
    }
    towards = new Hop[size];
    for (int to = 0; to < size; to++) {
      if (to != rank) {
        towards[to] = hop(nextRank.applyAsInt(to));
      }
    }
  }

  /** Moves all parts but this rank's own. {@code mostParts} must be the same on all ranks. */
  void run(Parts sent, Parts received, long mostParts) {
    long share = MESSAGE / Math.min(mostParts, mostPairsOnALink) - LABEL;
    long piece = Math.max(SMALLEST_PIECE, share & -Long.BYTES);
    longest = 0;
    for (int to = 0; to < size; to++) {
      longest = Math.max(longest, to == rank ? 0 : sent.bytes(to));
    }
    for (long done = 0; done == 0 || done < longest; done += piece) {
      for (int to = 0; to < size; to++) {
        long bytes = Math.min(piece, sent.bytes(to) - done);
        if (to != rank && bytes > 0) {
          long label = rank | ((long) to << Short.SIZE) | (bytes << Integer.SIZE);
          towards[to].add(label, sent.memory(to), sent.offset(to) + done);
        }
      }
      for (int i = 0; i < stages.size(); i++) {
        Stage stage = stages.get(i);
        swapMessages(stage);
        for (Hop hop : stage.from) {
          unpack(hop, received, done);
        }
      }
    }
  }

  void close() {
    for (Hop hop : hops.values()) {
      hop.outbox.close();
      hop.inbox.close();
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

  private void swapMessages(Stage stage) {
    for (Hop hop : stage.from) {
      exchange.receive(hop.link, hop.inbox(PREFIX), 0, PREFIX, AT_ONCE);
    }
    long afterPrefixes = exchange.nextTicket();
    for (Hop hop : stage.to) {
      Memory message = hop.outbox.reserve(hop.filled, hop.filled);
      message.setBits(0, Long.BYTES, hop.filled);
      message.setBits(Long.BYTES, Long.BYTES, longest);
      exchange.send(hop.link, message, 0, hop.filled, AT_ONCE);
      hop.filled = PREFIX;
    }
    exchange.finishBefore(afterPrefixes);
    for (Hop hop : stage.from) {
      long bytes = hop.inbox(PREFIX).getBits(0, Long.BYTES);
      exchange.receive(hop.link, hop.inbox(bytes), PREFIX, bytes - PREFIX, AT_ONCE);
    }
    exchange.finish();
  }

  private void unpack(Hop hop, Parts received, long done) {
    Memory message = hop.inbox(PREFIX);
    long end = message.getBits(0, Long.BYTES);
    longest = Math.max(longest, message.getBits(Long.BYTES, Long.BYTES));
    for (long at = PREFIX; at < end; ) {
      long label = message.getBits(at, LABEL);
      int from = (char) label;
      int to = (char) (label >>> Short.SIZE);
      at += LABEL;
      if (to == rank) {
        message.copyTo(at, received.memory(from), received.offset(from) + done, lengthOf(label));
      } else {
        towards[to].add(label, message, at);
      }
      at += lengthOf(label);
    }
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

  /** A peer, the next message for it, and the last one from it. */
  private static final class Hop {
    final QueuedLink link;
    final Scratch outbox = new Scratch();
    final Scratch inbox = new Scratch();
    long filled = PREFIX;

    Hop(QueuedLink link) {
      this.link = link;
    }

    void add(long label, Memory source, long offset) {
      long end = filled + LABEL + lengthOf(label);
      Memory message = outbox.reserve(end, filled);
      message.setBits(filled, LABEL, label);
      source.copyTo(offset, message, filled + LABEL, lengthOf(label));
      filled = end;
    }

    Memory inbox(long bytes) {
      return inbox.reserve(bytes, PREFIX);
    }
  }
}
