package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.DType;

/** Returns once every rank has called it. See {@link Collectives#barrier}. */
public final class Barrier {
  private Barrier() {}

  public static void run(CallScope call) {
    call.begin(0, DType.INT8, 0);
    call.group().barrier();
  }
}
