package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.registry.Distributed;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * The rank that waits in {@link WaitingIT}. Each line of its input names a kind of step and how
 * many to make, and it answers with a count. Its argument is the port of a plain socket.
 */
final class WaitingRank {
  private WaitingRank() {}

  public static void main(String[] arguments) throws Exception {
    var orders = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    int port = Integer.parseInt(arguments[0]);
    try (Group group = Distributed.init();
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      socket.setTcpNoDelay(true);
      for (String order = orders.readLine(); order != null; order = orders.readLine()) {
        int space = order.indexOf(' ');
        int steps = Integer.parseInt(order.substring(space + 1));
        long count =
            switch (order.substring(0, space)) {
              case "sums" -> processorNanosOfSums(group, steps);
              case "socket" -> swapBytes(socket, steps);
              default -> sumsBesideAnotherVirtualThread(group, steps);
            };
        System.out.println("count " + count);
      }
    }
  }

  private static long processorNanosOfSums(Group group, int steps) {
    long before = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    for (int step = 0; step < steps; step++) {
      sum(group);
    }
    return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - before;
  }

  private static long swapBytes(Socket socket, int steps) throws IOException {
    long received = 0;
    for (int step = 0; step < steps; step++) {
      socket.getOutputStream().write(1);
      received += socket.getInputStream().read();
    }
    return received;
  }

  /** Returns in how many of the sums the other thread ran. */
  private static long sumsBesideAnotherVirtualThread(Group group, int steps) throws Exception {
    var threads =
        (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    AtomicLong ticks = new AtomicLong();
    threads.execute(
        () -> {
          while (!Thread.interrupted()) {
            LockSupport.parkNanos(200_000);
            ticks.incrementAndGet();
          }
        });
    try {
      return threads
          .submit(
              () -> {
                long shared = 0;
                for (int step = 0; step < steps; step++) {
                  long before = ticks.get();
                  sum(group);
                  // One tick may be left over from the time before the sum.
                  shared += ticks.get() > before + 1 ? 1 : 0;
                }
                return shared;
              })
          .get();
    } finally {
      threads.shutdownNow();
    }
  }

  static void sum(Group group) {
    float[] values = {1};
    group.allSum(values);
    if (values[0] != 2) {
      throw new AssertionError("the sum is " + values[0]);
    }
  }
}
