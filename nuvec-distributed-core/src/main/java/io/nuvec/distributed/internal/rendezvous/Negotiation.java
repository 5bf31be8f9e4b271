package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.WaitReason;
import io.nuvec.distributed.internal.util.Decoder;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * How the ranks of a communicator keep in step during one attempt at linking it. Every wait throws
 * an {@link IOException} once any rank has given the attempt up.
 */
public interface Negotiation {
  /** The random id of the attempt. */
  long session();

  int wireVersion();

  FormingWait waiting();

  /**
   * Whether the links are those of a node's root communicator, and so need heartbeats beside them.
   */
  boolean needsControls();

  /** A barrier, which says whether every rank votes yes. */
  boolean allAgree(boolean vote) throws IOException;

  /** The last barrier. Once it has returned, the other ranks may begin their calls. */
  void finish() throws IOException;

  /**
   * Sends rank 0 a proposal, and returns its decision for this rank.
   *
   * @param decider runs on rank 0
   */
  default Decoder consult(byte[] proposal, Decider decider) throws IOException {
    throw new UnsupportedOperationException("wire version " + wireVersion() + " has only votes");
  }

  /** Throws if the attempt is over. Never blocks. */
  void check() throws IOException;

  /** Checks, then sleeps until something may have changed, such as on that connection. */
  void pause(String awaited, @Nullable Connection also) throws IOException;

  /** Tells the other ranks that the attempt is off: for good if the cause is {@link Abandoned}. */
  void giveUp(Throwable cause);

  /** Whoever makes the condition true must wake {@link #waiting}. */
  default void await(String awaited, BooleanSupplier condition) throws IOException {
    while (!condition.getAsBoolean()) {
      pause(awaited, null);
    }
  }

  default Decoder receive(Connection connection) throws IOException {
    Decoder message = connection.poll();
    for (; message == null; message = connection.poll()) {
      pause("word from rank " + connection.peer(), connection);
    }
    return message;
  }

  /** What the error says if forming runs out of time in a wait for this. */
  static WaitReason stalledOn(int rank, String awaited) {
    return new WaitReason(
        "rank " + rank + " did not get " + awaited,
        "all ranks had joined",
        "Look for a rank that is frozen or cut off");
  }

  /** Turns every rank's proposal into a decision for each, both in rank order. */
  interface Decider {
    List<byte[]> decide(List<Decoder> proposals) throws ProtocolException;
  }
}
