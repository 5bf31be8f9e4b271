package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.CallTimeoutException;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.util.MemberNames;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Why a group ended. Each throw makes a new exception from it, with that caller's stack.
 *
 * @param rank the rank at fault, or else the one that noticed
 * @param memberId that rank's, once a monitor has taken this as its cause
 * @param note what a sub-group adds to the message. Each rank adds it itself, so it never travels.
 */
public record Failure(
    Kind kind,
    int rank,
    String message,
    @Nullable Throwable cause,
    @Nullable String memberId,
    String note) {
  public Failure(Kind kind, int rank, String message, @Nullable Throwable cause) {
    this(kind, rank, message, cause, null, "");
  }

  public Failure(Kind kind, int rank, String message) {
    this(kind, rank, message, null);
  }

  public static Failure lostLink(MemberNames names, int rank, int peer, IOException cause) {
    String message =
        "%s lost its link to %s (%s)"
            .formatted(names.of(rank), names.of(peer), Sockets.reason(cause));
    return new Failure(Kind.PEER_FAILED, peer, message, cause);
  }

  /** A thread of this library has thrown, as any may while the heap is full. */
  public static Failure crashed(MemberNames names, int rank, Throwable thrown) {
    String message = names.of(rank) + " can no longer watch its peers (" + thrown + ")";
    return new Failure(Kind.PEER_FAILED, rank, message, thrown);
  }

  Failure withMemberId(MemberNames names) {
    return memberId == null
        ? new Failure(kind, rank, message, cause, names.idOf(rank), note)
        : this;
  }

  /** As a sub-group of these ranks tells it, whose numbers the message gives. */
  Failure inSubGroup(RankMap ranks) {
    return withNote(bothNumbers(ranks) + ", and its ranks in order are " + ranks.members());
  }

  /** As a sub-group tells it that ends with the whole group, whose numbers the message gives. */
  Failure inheritedBySubGroup(RankMap ranks) {
    return withNote("it ended with the whole group, whose ranks these are; " + bothNumbers(ranks));
  }

  String text() {
    return note.isEmpty() ? message : message + " [sub-group: " + note + "]";
  }

  public DistributedException toException() {
    return switch (kind) {
      case PEER_FAILED, PEER_LEFT -> new PeerFailedException(rank, memberId, text(), cause);
      case MISMATCH -> new CallMismatchException(text(), cause);
      case TIMEOUT -> new CallTimeoutException(text(), cause);
      case CLOSED -> new GroupClosedException(text(), cause);
      case SUPERSEDED -> new GroupUnavailableException(text(), cause);
    };
  }

  /** An orderly end lets slower ranks finish their calls. Any other stops all ranks at once. */
  public boolean isOrderly() {
    return kind == Kind.PEER_LEFT || kind == Kind.CLOSED || kind == Kind.SUPERSEDED;
  }

  private Failure withNote(String first) {
    return note.isEmpty() ? new Failure(kind, rank, message, cause, memberId, first) : this;
  }

  private String bothNumbers(RankMap ranks) {
    return "its rank " + rank + " is rank " + ranks.member(rank) + " of the whole group";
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
