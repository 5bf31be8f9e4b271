package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.PeerFailedException;
import org.jspecify.annotations.Nullable;

/**
 * The messages with which a rank aborts the side group, and the exceptions that they become for the
 * caller. An abort carries nothing but a rank and a text, so the text's opening tells its kind.
 */
final class Failures {
  static final String MORE_TIME =
      "Raise " + GroupTemplateProperties.PREFIX + ".timeout, or use withTimeout.";

  private static final String THREW = "listener '";
  private static final String OVERRAN = "the deadline passed in listener '";
  private static final String DIFFERED = "listeners made different calls: ";

  private Failures() {}

  static String threw(String listener, int rank, Throwable thrown) {
    return THREW + listener + "' failed on rank " + rank + ": " + thrown;
  }

  static String overran(String listener, int rank) {
    return OVERRAN + listener + "' on rank " + rank + ". " + MORE_TIME;
  }

  static String differed(String how) {
    return DIFFERED + how;
  }

  /**
   * A new exception for the caller whose invocation ended by this failure of a group.
   *
   * @param thrownHere what the listener threw, if it failed on this rank
   */
  static DistributedException forCaller(
      String listener, DistributedException failure, @Nullable Throwable thrownHere) {
    String reason = String.valueOf(failure.getMessage());
    String message = "the invocation of '" + listener + "' failed: " + reason;
    if (failure instanceof CallMismatchException || reason.startsWith(DIFFERED)) {
      return new CallMismatchException(message, failure);
    }
    if (failure instanceof PeerFailedException peer) {
      if (reason.startsWith(THREW)) {
        return new ListenerFailedException(peer.rank(), reason, thrownHere);
      }
      return reason.startsWith(OVERRAN)
          ? new InvocationTimeoutException(reason, true)
          : new PeerFailedException(peer.rank(), message, failure);
    }
    return failure instanceof GroupClosedException
        ? new GroupClosedException(message, failure)
        : new DistributedException(message, failure);
  }
}
