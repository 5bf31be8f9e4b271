package io.nuvec.distributed.internal.collective;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.ReduceOp;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Divides the ranks by color. They gather everyone's color and key, each color links its ranks, and
 * they gather how that went. So either all ranks get a sub-group, or all throw and stay in step.
 */
final class Split extends CallDescriptor {
  private static final byte[] LINKED = {};
  private static final byte NO_ROUTE = 0;
  private static final byte NO_LINKS = 1;

  private int color;
  private int key;
  private @Nullable Consumer<Group> result;

  Split(Collectives group) {
    super(Operation.SPLIT, group);
  }

  Split with(int color, int key, Consumer<Group> result) {
    this.color = color;
    this.key = key;
    this.result = result;
    return this;
  }

  @Override
  public long perform(CallSequence sequence) {
    SubGroups subGroups = sequence.subGroups();
    sequence.beginCollective(0, shape(DType.INT8, ReduceOp.SUM, 0));
    List<Wish> fellows = gatherFellows(subGroups.hasRoom(), sequence);
    Group formed = null;
    byte[] outcome = LINKED;
    try {
      formed = subGroups.open(fellows.get(0).id(), fellows.stream().map(Wish::rank).toList());
    } catch (RuntimeException e) {
      // Throws if it is this group that has failed.
      exchange.moveWithoutWaiting();
      outcome = obstacle(e);
    }
    try {
      requireAllLinked(outcome, sequence);
    } catch (RuntimeException | Error e) {
      if (formed != null) {
        formed.close();
      }
      throw e;
    }
    Objects.requireNonNull(result).accept(Objects.requireNonNull(formed));
    return 0;
  }

  @Override
  public void clear() {
    result = null;
  }

  /** The ranks of this one's color, in their new order. */
  private List<Wish> gatherFellows(boolean hasRoom, CallSequence sequence) {
    // Negative, as the ids that the library itself uses are not.
    long id = ThreadLocalRandom.current().nextLong() | Long.MIN_VALUE;
    List<Wish> fellows = new ArrayList<>();
    List<byte[]> all = gather(new Wish(rank, color, key, id, hasRoom).encode());
    for (int peer = 0; peer < size; peer++) {
      Wish wish = Wish.decode(peer, all.get(peer));
      if (!wish.hasRoom()) {
        throw sequence.refuseTogether(
            new IllegalStateException(
                "split failed: rank %d has %d sub-groups open, which is the limit. Close some."
                    .formatted(peer, SubGroups.MOST_OPEN)));
      } else if (wish.color() == color) {
        fellows.add(wish);
      }
    }
    fellows.sort(Comparator.comparingInt(Wish::key).thenComparingInt(Wish::rank));
    return fellows;
  }

  private byte[] obstacle(RuntimeException cause) {
    String why = Objects.requireNonNullElse(cause.getMessage(), cause.toString());
    byte[] text = ("split failed for color " + color + ": " + why).getBytes(UTF_8);
    byte kind = cause instanceof UnsupportedOperationException ? NO_ROUTE : NO_LINKS;
    return ByteBuffer.allocate(1 + text.length).put(kind).put(text).array();
  }

  private void requireAllLinked(byte[] outcome, CallSequence sequence) {
    for (byte[] theirs : gather(outcome)) {
      if (theirs.length > 0) {
        String message = new String(theirs, 1, theirs.length - 1, UTF_8);
        throw sequence.refuseTogether(
            theirs[0] == NO_ROUTE
                ? new UnsupportedOperationException(message)
                : new GroupUnavailableException(message));
      }
    }
  }

  private List<byte[]> gather(byte[] mine) {
    List<byte[]> all = new ArrayList<>();
    ((AllGatherBytes) group.descriptor(Operation.ALL_GATHER_BYTES)).schedule(mine, all);
    return all;
  }

  /** What one rank asks for. A sub-group takes the id of its first rank. */
  private record Wish(int rank, int color, int key, long id, boolean hasRoom) {
    private static final int BYTES = 2 * Integer.BYTES + Long.BYTES + 1;

    static Wish decode(int rank, byte[] bytes) {
      ByteBuffer in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
      return new Wish(rank, in.getInt(), in.getInt(), in.getLong(), in.get() != 0);
    }

    byte[] encode() {
      ByteBuffer out = ByteBuffer.allocate(BYTES).order(ByteOrder.LITTLE_ENDIAN);
      return out.putInt(color).putInt(key).putLong(id).put((byte) (hasRoom ? 1 : 0)).array();
    }
  }
}
