package io.nuvec.distributed.internal.collective;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Divides the ranks by color. They gather everyone's color and key, each color links its ranks, and
 * they gather how that went. So either all ranks get a sub-group, or all throw and stay in step.
 */
public final class Split {

  private static final byte[] LINKED = {};
  private static final byte NO_ROUTE = 0;
  private static final byte NO_LINKS = 1;

  private Split() {}

  public static Group run(CallScope call, SubGroups subGroups, int color, int key) {
    call.begin(0, DType.INT8, 0);
    // Negative, as the ids that the library itself uses are not.
    long id = ThreadLocalRandom.current().nextLong() | Long.MIN_VALUE;
    boolean hasRoom = subGroups.openSubGroups() < SubGroups.MOST_OPEN;
    List<Request> fellows =
        gatherFellows(call, new Request(call.group().rank, color, key, id, hasRoom));
    Group formed = null;
    byte[] outcome = LINKED;
    try {
      formed =
          subGroups.openSubGroup(fellows.get(0).id(), fellows.stream().map(Request::rank).toList());
    } catch (RuntimeException e) {
      // Throws if it is this group that has failed.
      call.group().exchange.moveWithoutWaiting();
      outcome = obstacle(color, e);
    }
    try {
      requireAllLinked(call, outcome);
    } catch (RuntimeException | Error e) {
      if (formed != null) {
        formed.close();
      }
      throw e;
    }
    return Objects.requireNonNull(formed);
  }

  /** The ranks of this one's color, in their new order. */
  private static List<Request> gatherFellows(CallScope call, Request mine) {
    List<Request> fellows = new ArrayList<>();
    List<byte[]> all = AllGather.lengthsThenBytes(call.group(), mine.encode());
    for (int peer = 0; peer < all.size(); peer++) {
      Request theirs = Request.decode(peer, all.get(peer));
      if (!theirs.hasRoom()) {
        throw call.refuseTogether(
            new IllegalStateException(
                "split failed: %s has %d sub-groups open, which is the limit. Close some."
                    .formatted(call.names().of(peer), SubGroups.MOST_OPEN)));
      } else if (theirs.color() == mine.color()) {
        fellows.add(theirs);
      }
    }
    fellows.sort(Comparator.comparingInt(Request::key).thenComparingInt(Request::rank));
    return fellows;
  }

  private static byte[] obstacle(int color, RuntimeException cause) {
    String why = Objects.requireNonNullElse(cause.getMessage(), cause.toString());
    byte[] text = ("split failed for color " + color + ": " + why).getBytes(UTF_8);
    byte kind = cause instanceof UnsupportedOperationException ? NO_ROUTE : NO_LINKS;
    return ByteBuffer.allocate(1 + text.length).put(kind).put(text).array();
  }

  private static void requireAllLinked(CallScope call, byte[] outcome) {
    for (byte[] theirs : AllGather.lengthsThenBytes(call.group(), outcome)) {
      if (theirs.length > 0) {
        String message = new String(theirs, 1, theirs.length - 1, UTF_8);
        throw call.refuseTogether(
            theirs[0] == NO_ROUTE
                ? new UnsupportedOperationException(message)
                : new GroupUnavailableException(message));
      }
    }
  }

  /** What one rank asks for. A sub-group takes the id of its first rank. */
  private record Request(int rank, int color, int key, long id, boolean hasRoom) {
    private static final int BYTES = 2 * Integer.BYTES + Long.BYTES + 1;

    static Request decode(int rank, byte[] bytes) {
      ByteBuffer in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
      return new Request(rank, in.getInt(), in.getInt(), in.getLong(), in.get() != 0);
    }

    byte[] encode() {
      ByteBuffer out = ByteBuffer.allocate(BYTES).order(ByteOrder.LITTLE_ENDIAN);
      return out.putInt(color).putInt(key).putLong(id).put((byte) (hasRoom ? 1 : 0)).array();
    }
  }
}
