package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.DistributedException;

/** This rank's queue of invocations is full. Nothing ran, so it is worth retrying later. */
public final class InvocationRejectedException extends DistributedException {
  /** Creates one. */
  public InvocationRejectedException(String message) {
    super(message);
  }
}
