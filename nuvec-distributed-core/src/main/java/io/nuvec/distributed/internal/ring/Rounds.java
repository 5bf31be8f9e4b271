package io.nuvec.distributed.internal.ring;

import io.nuvec.distributed.internal.control.Awaited;
import io.nuvec.distributed.internal.control.Connection;
import io.nuvec.distributed.internal.control.Decoder;
import io.nuvec.distributed.internal.control.Purpose;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The waits of a closed ring. Each throws an {@link IOException} once a neighbour has given the
 * attempt up, and the rank that then gives it up passes that on by closing.
 */
final class Rounds {
  private final RingContext ring;
  private final Connection left;
  private final Connection right;

  /** A message that the left neighbour sent while this rank was waiting for something else. */
  private @Nullable Decoder early;

  Rounds(RingContext ring, Connection left, Connection right) {
    this.ring = ring;
    this.left = left;
    this.right = right;
  }

  /** Whether every rank votes yes. */
  boolean allAgree(boolean vote) throws IOException {
    return round(vote, /* last= */ false);
  }

  /** Returns once every rank has called it. The connections then belong to the formed group. */
  void finish() throws IOException {
    round(true, /* last= */ true);
  }

  /** The condition's owner wakes the wait when it changes. */
  void until(BooleanSupplier condition, String awaited) throws IOException {
    while (!condition.getAsBoolean()) {
      pause(awaited, null);
    }
  }

  Connection accepted(int from, Purpose purpose) throws IOException {
    while (true) {
      Connection connection = ring.listener().take(from, purpose);
      if (connection != null) {
        return connection;
      }
      pause("a link from rank " + from, null);
    }
  }

  Decoder receive(Connection connection) throws IOException {
    while (true) {
      Decoder message = connection.poll();
      if (message != null) {
        return message;
      }
      pause("word from rank " + connection.peer(), connection);
    }
  }

  private boolean round(boolean vote, boolean last) throws IOException {
    boolean leads = ring.layout().rank() == 0;
    boolean soFar = leads || fromLeft(Step.VOTE, /* watchRight= */ true);
    right.send(Step.VOTE.message().flag(soFar && vote).toBytes());
    // In the last round the right neighbour may be a formed group already, and its messages the
    // watch's.
    boolean result = fromLeft(leads ? Step.VOTE : Step.RESULT, /* watchRight= */ leads || !last);
    if (ring.layout().right() != 0) {
      right.send(Step.RESULT.message().flag(result).toBytes());
    }
    return result;
  }

  private boolean fromLeft(Step expected, boolean watchRight) throws IOException {
    while (true) {
      Decoder message = early == null ? pollLeft() : early;
      early = null;
      if (message != null) {
        if (message.choice(Step.class) != expected) {
          throw new ProtocolException("a message came out of turn");
        }
        return message.flag();
      }
      if (watchRight) {
        checkRight();
      }
      ring.waiting()
          .pause(() -> stalledOn("the other ranks' votes"), left, watchRight ? right : null);
    }
  }

  private void pause(String awaited, @Nullable Connection also) throws IOException {
    checkRight();
    Decoder message = pollLeft();
    if (message != null && early != null) {
      throw new ProtocolException("a message came out of turn");
    }
    early = message == null ? early : message;
    ring.waiting().pause(() -> stalledOn(awaited), left, right, also);
  }

  /** Skips roll calls, which a rank repeats whenever it has a new connection to pass them on. */
  private @Nullable Decoder pollLeft() throws IOException {
    Decoder message = left.poll();
    while (message != null && new Decoder(message.message()).choice(Step.class) == Step.ROLL_CALL) {
      message = left.poll();
    }
    return message;
  }

  private void checkRight() throws IOException {
    for (Decoder message = right.poll(); message != null; message = right.poll()) {
      if (message.choice(Step.class) != Step.AWAITING) {
        throw new ProtocolException("the right neighbour gave the attempt up");
      }
    }
  }

  private Awaited stalledOn(String awaited) {
    return new Awaited(
        "rank " + ring.layout().rank() + " did not get " + awaited,
        "all ranks had answered the roll call",
        "Look for a rank that is frozen or cut off");
  }
}
