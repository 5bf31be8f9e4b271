package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.CallTimeoutException;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.internal.net.Sockets;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Why a group ended. Each throw makes a new exception from it, with that caller's stack.
 *
 * @param rank the rank at fault, or else the one that noticed
 */
public record Failure(Kind kind, int rank, String message, @Nullable Throwable cause) {
  public Failure(Kind kind, int rank, String message) {
    this(kind, rank, message, null);
  }

  public static Failure lostLink(int rank, int peer, IOException cause) {
    String message =
        "rank %d lost its link to rank %d (%s)".formatted(rank, peer, Sockets.reason(cause));
    return new Failure(Kind.PEER_FAILED, peer, message, cause);
  }

  /** A thread of this library has thrown, as any may while the heap is full. */
  public static Failure crashed(int rank, Throwable thrown) {
    String message = "rank " + rank + " can no longer watch its peers (" + thrown + ")";
    return new Failure(Kind.PEER_FAILED, rank, message, thrown);
  }

  public DistributedException toException() {
    return switch (kind) {
      case PEER_FAILED, PEER_LEFT -> new PeerFailedException(rank, message, cause);
      case MISMATCH -> new CallMismatchException(message, cause);
      case TIMEOUT -> new CallTimeoutException(message, cause);
      case CLOSED -> new GroupClosedException(message, cause);
      case SUPERSEDED -> new GroupUnavailableException(message, cause);
    };
  }

  /** An orderly end lets slower ranks finish their calls. Any other stops all ranks at once. */
  public boolean isOrderly() {
    return kind == Kind.PEER_LEFT || kind == Kind.CLOSED || kind == Kind.SUPERSEDED;
  }

  /** Their order is part of the wire format. */
  public enum Kind {
    PEER_FAILED,
    MISMATCH,
    TIMEOUT,
    PEER_LEFT,
    CLOSED,
    /** All ranks have stopped after the same collective, to take new members in. */
    SUPERSEDED
  }
}
