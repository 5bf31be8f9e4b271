package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Call.NOBODY;
import static io.nuvec.distributed.internal.collective.Exchange.AT_ONCE;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.memory.Memory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Our own schedules, chosen by size, rank count and reach. All ranks know those three alike, so
 * they choose alike and add in the same order on every run, on any kind of link.
 */
final class NuvecSchedules implements Schedules {
  /** Up to here the number of steps costs more than the number of bytes. */
  private static final long SMALL = 32 * 1024;

  /**
   * What a lane moves in one step, and the least that is worth a lane. Both phases of a tile finish
   * while it is in the cache.
   */
  private static final long SEGMENT = 2L * Link.PACKET;

  private final Exchange exchange;
  private final int rank;
  private final int size;
  private final boolean mesh;
  private final int width;

  /**
   * Two for a pair on TCP, as each dialled the other. Their sums take one of those, in steps twice
   * as long, which moves the same bytes in half the system calls.
   */
  private final int socketsPerAddress;

  private final RingPasses ring;
  private final Tree tree;
  private final Blocks.Even blocks = new Blocks.Even();
  private final Memory token = Memory.allocate(1);
  private final Memory myLength = Memory.allocate(Integer.BYTES);
  private final Memory lengths;

  NuvecSchedules(Wiring wiring, Exchange exchange) {
    this.exchange = exchange;
    rank = wiring.rank();
    size = wiring.size();
    mesh = wiring.mesh();
    Port[] left = exchange.portsTo(wiring.left());
    Port[] right = exchange.portsTo(wiring.right());
    // Two ranks have one way round, on which each link carries both directions at once.
    width = size == 2 ? right.length : wiring.width();
    socketsPerAddress = width > wiring.width() ? 2 : 1;
    int lanesPerPort = size == 2 ? 1 : 2;
    ring = new RingPasses(wiring, exchange, left, right, lanesPerPort * width, lanesPerPort);
    tree = new Tree(rank, size);
    lengths = Memory.allocate((long) size * Integer.BYTES);
  }

  @Override
  public void allReduce(Memory in, Memory out, long bytes, DType type, ReduceOp op) {
    if (bytes == 0) {
      barrier();
      return;
    }
    exchange.reduceWith(type, op);
    if (bytes > SMALL) {
      reduceTiles(in, out, bytes, type.byteSize());
    } else if (mesh) {
      reduceByDoubling(in, out, bytes);
    } else {
      reduceThroughTree(in, out, bytes);
    }
    exchange.finish();
  }

  @Override
  public void allGather(Memory in, Memory out) {
    long bytes = in.size();
    if (bytes == 0) {
      barrier();
      return;
    }
    gather(in, blocks.over(out, bytes), bytes);
    blocks.release();
  }

  @Override
  public List<byte[]> allGatherBytes(byte[] bytes) {
    myLength.setBits(0, Integer.BYTES, bytes.length);
    allGather(myLength, lengths);
    List<byte[]> arrays = new ArrayList<>(size);
    int longest = 0;
    for (int peer = 0; peer < size; peer++) {
      int length = (int) lengths.getBits((long) peer * Integer.BYTES, Integer.BYTES);
      arrays.add(new byte[length]);
      longest = Math.max(longest, length);
    }
    if (longest > 0) {
      gather(Memory.wrap(ByteBuffer.wrap(bytes)), new Blocks.Separate(arrays), longest);
    }
    return List.copyOf(arrays);
  }

  @Override
  public void sumScatter(Memory in, Memory out, DType type) {
    long bytes = out.size();
    if (bytes == 0) {
      barrier();
      return;
    }
    exchange.reduceWith(type, ReduceOp.SUM);
    int lanes = Runs.lanes(bytes, SEGMENT, ring.lanes());
    long tile = lanes * SEGMENT;
    for (long base = 0; base < bytes; base += tile) {
      long count = Math.min(tile, bytes - base) / type.byteSize();
      ring.sumScatter(lanes, in, out, base, count, type.byteSize());
    }
    exchange.finish();
  }

  @Override
  public void broadcast(Memory data, int root) {
    long bytes = data.size();
    if (bytes > SMALL) {
      tree.chain(root);
    } else if (mesh) {
      tree.binomial(root);
    } else {
      tree.twoArms(root);
    }
    // Bare headers travel up the tree, so that a rank that only sends still checks the call.
    if (tree.parent() != NOBODY) {
      exchange.send(port(tree.parent(), 0), data, 0, 0, AT_ONCE);
    }
    for (int i = 0; i < tree.childCount(); i++) {
      exchange.receive(port(tree.child(i), 0), data, 0, 0, AT_ONCE);
    }
    int lanes = Runs.lanes(bytes, SEGMENT, width);
    long run = Runs.size(bytes, lanes);
    for (int lane = 0; lane < lanes; lane++) {
      passDown(lane, data, Runs.start(bytes, run, lane), Runs.length(bytes, run, lane), AT_ONCE);
    }
    exchange.finish();
  }

  /** A reduction of one byte: it cannot end anywhere before it has begun everywhere. */
  @Override
  public void barrier() {
    allReduce(token, token, 1, DType.UINT8, ReduceOp.MAX);
  }

  @Override
  public void sendRecv(Memory sent, int to, Memory received, int from) {
    if (to != NOBODY) {
      stripe(to, sent, /* sending= */ true);
    }
    if (from != NOBODY) {
      stripe(from, received, /* sending= */ false);
    }
    exchange.finish();
  }

  private void reduceTiles(Memory in, Memory out, long bytes, int elementBytes) {
    int lanes = Runs.lanes(bytes / size, SEGMENT, ring.lanes() / socketsPerAddress);
    long tile = SEGMENT * socketsPerAddress * size * lanes;
    for (long base = 0; base < bytes; base += tile) {
      long count = Math.min(tile, bytes - base) / elementBytes;
      ring.allReduce(0, lanes, in, out, base, count, elementBytes);
    }
  }

  /**
   * Recursive doubling, which for two ranks is one exchange. Each rank past the largest power of
   * two hands its data to a rank below, and gets the result back.
   */
  private void reduceByDoubling(Memory in, Memory out, long bytes) {
    int core = Integer.highestOneBit(size);
    if (rank >= core) {
      Port helper = port(rank - core, 0);
      exchange.receive(helper, out, 0, bytes, exchange.send(helper, in, 0, bytes, AT_ONCE));
      return;
    }
    boolean helps = rank + core < size;
    Memory partial = in;
    if (helps) {
      exchange.reduce(port(rank + core, 0), in, 0, out, 0, bytes, AT_ONCE);
      exchange.finish();
      partial = out;
    }
    for (int distance = 1; distance < core; distance *= 2) {
      exchange.swapAndReduce(port(rank ^ distance, 0), partial, out, (int) bytes);
      partial = out;
    }
    if (helps) {
      exchange.send(port(rank + core, 0), out, 0, bytes, AT_ONCE);
    }
  }

  /** Half the steps of a ring pass, and one message on each link in each direction. */
  private void reduceThroughTree(Memory in, Memory out, long bytes) {
    tree.twoArms(0);
    Memory partial = in;
    long last = AT_ONCE;
    for (int i = 0; i < tree.childCount(); i++) {
      last = exchange.reduce(port(tree.child(i), 0), partial, 0, out, 0, bytes, last);
      partial = out;
    }
    if (tree.parent() != NOBODY) {
      last = exchange.send(port(tree.parent(), 0), partial, 0, bytes, last);
    }
    passDown(0, out, 0, bytes, last);
  }

  private void passDown(int lane, Memory data, long offset, long bytes, long leader) {
    long arrival =
        tree.parent() == NOBODY
            ? leader
            : exchange.receive(port(tree.parent(), lane), data, offset, bytes, leader);
    for (int i = 0; i < tree.childCount(); i++) {
      exchange.send(port(tree.child(i), lane), data, offset, bytes, arrival);
    }
  }

  /** Either way every rank starts by sending, which is what wakes the ranks of a side group. */
  private void gather(Memory mine, Blocks all, long longest) {
    if (mesh && longest <= SMALL) {
      for (int distance = 1; distance < size; distance++) {
        int peer = (rank + distance) % size;
        exchange.send(port(peer, 0), mine, 0, mine.size(), AT_ONCE);
        exchange.receive(
            port(peer, 0), all.memory(peer), all.offset(peer), all.bytes(peer), AT_ONCE);
      }
      Blocks.place(mine, mine.size(), all.memory(rank), all.offset(rank));
    } else {
      ring.allGather(Runs.lanes(longest, SEGMENT, ring.lanes()), mine, all);
    }
    exchange.finish();
  }

  private void stripe(int peer, Memory data, boolean sending) {
    long bytes = data.size();
    Port[] ports = exchange.portsTo(peer);
    int lanes = Runs.lanes(bytes, SEGMENT, ports.length);
    long run = Runs.size(bytes, lanes);
    for (int lane = 0; lane < lanes; lane++) {
      long start = Runs.start(bytes, run, lane);
      if (sending) {
        exchange.send(ports[lane], data, start, Runs.length(bytes, run, lane), AT_ONCE);
      } else {
        exchange.receive(ports[lane], data, start, Runs.length(bytes, run, lane), AT_ONCE);
      }
    }
  }

  private Port port(int peer, int lane) {
    Port[] ports = exchange.portsTo(peer);
    return ports[lane < ports.length ? lane : lane % ports.length];
  }
}
