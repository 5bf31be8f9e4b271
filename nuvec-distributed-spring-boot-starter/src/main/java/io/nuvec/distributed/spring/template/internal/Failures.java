package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.spring.template.InvocationRejectedException;
import org.jspecify.annotations.Nullable;

/** The messages and exceptions of invocations that fail. */
final class Failures {
  static final String MORE_TIME = "Raise nuvec.distributed.template.timeout, or use withTimeout.";

  private Failures() {}

  static String overran(String listener, String where) {
    return "the deadline passed in listener '" + listener + "' on " + where + ". " + MORE_TIME;
  }

  static String stalled(String listener, String unanswered, String holdUp) {
    return "the deadline passed in listener '%s': %s."
        .formatted(
            listener,
            holdUp.isEmpty()
                ? "nothing has arrived from "
                    + unanswered
                    + ". Any member that has paused holds up all answers"
                : holdUp);
  }

  static String returnedWithout(String returned, String call, String caller) {
    return ("listeners made different calls: the listener of %s returned without the call that"
            + " matches the %s of %s. Every rank must make it, so look for a branch, or a cache"
            + " such as @Cacheable, that differs.")
        .formatted(returned, call, caller);
  }

  static String failed(String listener, @Nullable String reason) {
    return "the invocation of '" + listener + "' failed: " + reason;
  }

  static DistributedException notStarted(String listener, DistributedException cause) {
    return new GroupUnavailableException(
        "'" + listener + "' was not started: " + cause.getMessage(), cause);
  }

  static DistributedException queueIsFull(String listener, int capacity) {
    return new InvocationRejectedException(
        ("the invocation of '%s' was refused, since this rank's queue is full at %d. Try again"
                + " later, or raise nuvec.distributed.template.queue-capacity.")
            .formatted(listener, capacity));
  }

  /** A new exception of the cause's type, since each caller's takes its own stack trace. */
  static DistributedException linksEnded(String listener, DistributedException cause) {
    String message = failed(listener, cause.getMessage());
    if (cause instanceof CallMismatchException) {
      return new CallMismatchException(message, cause);
    } else if (cause instanceof PeerFailedException peer) {
      return new PeerFailedException(peer.rank(), peer.memberId().orElse(null), message, cause);
    } else if (cause instanceof GroupClosedException) {
      return new GroupClosedException(message, cause);
    }
    return new DistributedException(message, cause);
  }
}
