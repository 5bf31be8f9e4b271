package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;

/** Concurrent listeners that do what the tests need to see. */
class Deeds {
  static final int CONCURRENCY = 4;

  /** What {@code rank} does in an invocation, while the others behave. */
  record Order(int value, int rank, String deed, boolean sums) {
    static Order sum(int value) {
      return new Order(value, -1, "", true);
    }
  }

  final Queue<Integer> started = new ConcurrentLinkedQueue<>();
  final Semaphore entered = new Semaphore(0);
  final Semaphore released = new Semaphore(0);
  final Semaphore finished = new Semaphore(0);
  volatile FileChannel index;

  @GroupListener(value = "concurrent", concurrency = CONCURRENCY, interruptible = true)
  int concurrent(Order order, Group group) throws InterruptedException {
    return ordered(order, group);
  }

  @GroupListener(value = "unlinked", concurrency = 2)
  int unlinked(int value) {
    return value;
  }

  @GroupListener(value = "ordered", interruptible = true)
  int ordered(Order order, Group group) throws InterruptedException {
    started.add(order.value());
    int[] value = {order.value() + group.rank()};
    if (order.rank() == group.rank() || order.deed().startsWith("all ")) {
      switch (order.deed()) {
        case "throws", "all throw" -> throw new IllegalArgumentException("bad " + order.value());
        case "all nap" -> Thread.sleep(20);
        case "all wait", "waits" -> {
          entered.release();
          released.acquire();
        }
        case "freezes" -> released.acquireUninterruptibly();
        default -> {
          return -1;
        }
      }
    } else if (order.deed().equals("throws") && order.value() < 0) {
      // Until they have heard of it.
      Thread.sleep(300);
    }
    if (order.sums()) {
      group.allSum(value);
    }
    return value[0];
  }

  @GroupListener("index")
  void index(Group group) throws IOException {
    released.acquireUninterruptibly();
    index.write(ByteBuffer.allocate(1));
    try {
      group.barrier();
    } catch (DistributedException e) {
      finished.release();
    }
  }
}
