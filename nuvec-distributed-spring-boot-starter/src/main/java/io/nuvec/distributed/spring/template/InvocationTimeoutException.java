package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.DistributedException;

/**
 * An invocation's deadline passed, in the queue or in a listener, or the request was shed because
 * it could not have finished in time. The next one can work.
 */
public final class InvocationTimeoutException extends DistributedException {
  private final boolean mayHaveStarted;

  /** Creates one. */
  public InvocationTimeoutException(String message, boolean mayHaveStarted) {
    super(message);
    this.mayHaveStarted = mayHaveStarted;
  }

  /** False if it expired in the queue or was shed: then no rank has started it, and none will. */
  public boolean mayHaveStarted() {
    return mayHaveStarted;
  }
}
