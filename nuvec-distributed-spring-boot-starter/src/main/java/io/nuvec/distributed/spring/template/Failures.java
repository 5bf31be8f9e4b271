package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.internal.group.Communicator;
import org.jspecify.annotations.Nullable;

/**
 * The messages of failed invocations, and the exceptions that a failure of links becomes. In wire
 * version 1 an abort carries nothing but a rank and a text, so the text's opening tells its kind.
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

  static String overran(String listener, String where) {
    return OVERRAN + listener + "' on " + where + ". " + MORE_TIME;
  }

  static String differed(String how) {
    return DIFFERED + how;
  }

  static String returnedWithout(int returned, String call, int caller) {
    return differed(
        ("rank %d's listener returned without the call that matches rank %d's %s. Every rank must"
                + " make it, so look for a branch, or a cache such as @Cacheable, that differs.")
            .formatted(returned, caller, call));
  }

  static String failed(String listener, String reason) {
    return "the invocation of '" + listener + "' failed: " + reason;
  }

  /** Makes sure that the side group has failed on every rank, and gives the first cause. */
  static DistributedException endAfter(Communicator side, Throwable thrown) {
    if (side.isUp()) {
      side.abort(
          side.rank(),
          thrown instanceof DistributedException ? "" + thrown.getMessage() : "" + thrown);
    }
    return side.health().cause().orElseGet(() -> new DistributedException("" + thrown, thrown));
  }

  /**
   * A new exception for the caller whose invocation ended by this failure of a group.
   *
   * @param thrownHere what the listener threw, if it failed on this rank
   */
  static DistributedException forCaller(
      String listener, DistributedException failure, @Nullable Throwable thrownHere) {
    String reason = String.valueOf(failure.getMessage());
    String message = failed(listener, reason);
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
