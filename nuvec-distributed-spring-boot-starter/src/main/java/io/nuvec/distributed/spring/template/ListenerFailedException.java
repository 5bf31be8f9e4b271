package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.DistributedException;
import org.jspecify.annotations.Nullable;

/**
 * A {@link GroupListener} threw on a rank. Other ranks may have run it, unless this is an {@link
 * IncompatibleMemberException}. The group is unharmed, and the next invocation can work.
 */
public sealed class ListenerFailedException extends DistributedException
    permits IncompatibleMemberException {
  private final int rank;

  /** Creates one. The cause is what the listener threw, if that was on the caller's own rank. */
  public ListenerFailedException(int rank, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.rank = rank;
  }

  /** The rank where it failed, which logs the stack trace; if it failed on several, one of them. */
  public int rank() {
    return rank;
  }
}
