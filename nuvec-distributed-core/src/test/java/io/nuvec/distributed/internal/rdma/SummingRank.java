package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.rdma.RdmaDevice;
import io.nuvec.distributed.registry.Distributed;
import java.util.Arrays;

/** A process that sums without end, checks each result, and joins again after every failure. */
public final class SummingRank {
  private SummingRank() {}

  public static void main(String[] arguments) {
    System.out.println("available: " + Distributed.isAvailable(Backend.JACCL));
    System.out.println("devices: " + RdmaDevice.list());
    while (true) {
      Group group = Distributed.init(true, Backend.ANY);
      try {
        sum(group, 0);
        System.out.println("summed in generation " + group.generation() + " " + group.health());
        for (int step = 1; ; step++) {
          sum(group, step);
        }
      } catch (PeerFailedException e) {
        System.out.println("lost rank " + e.rank() + ": " + e.getMessage());
      }
    }
  }

  private static void sum(Group group, long step) {
    long[] values = new long[5_000];
    Arrays.fill(values, step + group.rank());
    group.allSum(values);
    long expected = group.size() * step + group.size() * (group.size() - 1L) / 2;
    if (!Arrays.stream(values).allMatch(value -> value == expected)) {
      throw new AssertionError("a wrong sum in step " + step);
    }
  }
}
