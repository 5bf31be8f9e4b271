package io.nuvec.distributed.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.registry.Distributed;

/** A rank that sends a known text as data, and then on its control connections. */
public final class Gossip {
  static final String TEXT = "the weights of the model";
  static final int BYTES = 10_000;

  private Gossip() {}

  public static void main(String[] arguments) {
    Group group = Distributed.init(true, Backend.RING);
    group.allGatherBytes(TEXT.repeat(BYTES / TEXT.length() + 1).getBytes(UTF_8));
    group.barrier();
    if (group.rank() == 0) {
      // Once the other rank is known to be past its calls.
      group.recv(TypedBuffer.of(new byte[1]), 1);
      group.abort(new IllegalStateException(TEXT));
    } else {
      group.send(TypedBuffer.of(new byte[1]), 0);
      try {
        group.barrier();
      } catch (DistributedException e) {
        System.out.println("heard: " + e.getMessage());
      }
    }
  }
}
