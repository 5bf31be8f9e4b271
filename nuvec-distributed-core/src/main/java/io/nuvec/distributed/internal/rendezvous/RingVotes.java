package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.util.Decoder;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A vote goes round the ring from rank 0, and then its result does. */
public final class RingVotes extends Votes {
  private final Connection left;
  private final Connection right;

  /** A message that the left neighbour sent while this rank was waiting for something else. */
  private @Nullable Decoder early;

  public RingVotes(Roster roster, Connection left, Connection right, FormingWait waiting) {
    super(roster, List.of(left, right), waiting);
    this.left = left;
    this.right = right;
  }

  @Override
  public boolean allAgree(boolean vote) throws IOException {
    return round(vote, /* last= */ false);
  }

  @Override
  public void finish() throws IOException {
    round(true, /* last= */ true);
  }

  @Override
  public void check() throws IOException {
    checkRight();
    Decoder message = pollLeft();
    if (message != null && early != null) {
      throw new ProtocolException("a message came out of turn");
    }
    early = message == null ? early : message;
  }

  private boolean round(boolean vote, boolean last) throws IOException {
    boolean leads = roster.rank() == 0;
    boolean soFar = leads || fromLeft(RingMessage.VOTE, /* watchRight= */ true);
    right.send(RingMessage.VOTE.message().flag(soFar && vote).toBytes());
    // In the last round the right neighbour may be a formed group already, and its messages the
    // node's.
    boolean result =
        fromLeft(leads ? RingMessage.VOTE : RingMessage.RESULT, /* watchRight= */ leads || !last);
    if (right.peer() != 0) {
      right.send(RingMessage.RESULT.message().flag(result).toBytes());
    }
    return result;
  }

  private boolean fromLeft(RingMessage expected, boolean watchRight) throws IOException {
    while (true) {
      Decoder message = early == null ? pollLeft() : early;
      early = null;
      if (message != null) {
        if (message.choice(RingMessage.class) != expected) {
          throw new ProtocolException("a message came out of turn");
        }
        return message.flag();
      }
      if (watchRight) {
        checkRight();
      }
      sleep("the other ranks' votes", left, watchRight ? right : null);
    }
  }

  /** Skips roll calls, which a rank repeats whenever it has a new connection to pass them on. */
  private @Nullable Decoder pollLeft() throws IOException {
    Decoder message = left.poll();
    while (message != null
        && new Decoder(message.message()).choice(RingMessage.class) == RingMessage.ROLL_CALL) {
      message = left.poll();
    }
    return message;
  }

  private void checkRight() throws IOException {
    for (Decoder message = right.poll(); message != null; message = right.poll()) {
      if (message.choice(RingMessage.class) != RingMessage.AWAITING) {
        throw new ProtocolException("the right neighbour gave the attempt up");
      }
    }
  }
}
