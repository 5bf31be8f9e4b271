package io.nuvec.distributed.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.registry.Distributed;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * A rank in a process of its own, on the public API alone. It forms again after every failure,
 * takes orders on its input, and prints {@link Event}s.
 */
public final class Worker {
  /** Set on every rank, this variable makes calls rarer and smaller, to spare the processors. */
  static final String LIGHT = "WORKER_IS_LIGHT";

  private static final long IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final boolean IS_LIGHT = System.getenv(LIGHT) != null;
  private static final long REST_NANOS = TimeUnit.MILLISECONDS.toNanos(IS_LIGHT ? 40 : 5);
  private static final int CALLS_BEFORE_REPORT = 8;

  private final BlockingQueue<String> orders = new LinkedBlockingQueue<>();
  private final Workload workload = new Workload(IS_LIGHT);
  private final Thread caller = Thread.currentThread();
  private volatile Group group;
  private long finished;
  private boolean working;
  private boolean stopsAtReport;
  private int untilReport;

  private Worker() {}

  public static void main(String[] arguments) throws InterruptedException {
    Worker worker = new Worker();
    Thread reader = new Thread(worker::readOrders, "orders");
    reader.setDaemon(true);
    reader.start();
    worker.run();
  }

  private void run() throws InterruptedException {
    print("READY", -1, "");
    while (true) {
      try {
        group = Distributed.init(true, Backend.RING);
      } catch (GroupClosedException e) {
        return;
      } catch (DistributedException e) {
        print("REFUSED", -1, e.toString());
        LockSupport.parkNanos(IDLE_NANOS);
        continue;
      }
      finished = 0;
      working = false;
      print("WIRE", -1, group.health().details().toString());
      print("UP", -1, group.health().peers().stream().map(p -> p.transport()).toList().toString());
      DistributedException cause = serve();
      Thread.interrupted();
      print("DOWN", cause instanceof PeerFailedException e ? e.rank() : -1, cause.toString());
    }
  }

  private DistributedException serve() throws InterruptedException {
    try {
      while (working || group.health().isUp()) {
        String order = working ? orders.poll() : orders.poll(IDLE_NANOS, TimeUnit.NANOSECONDS);
        if (order != null) {
          obey(order.split(" ", -1));
        } else if (working) {
          call();
          // Leaves the other processes some time, and lets a fault find this one between calls.
          LockSupport.parkNanos(finished % 4 == 0 ? REST_NANOS : 0);
        }
      }
      return group.health().cause().orElseThrow();
    } catch (DistributedException e) {
      return e;
    }
  }

  private void obey(String[] order) {
    switch (order[0]) {
      case "work", "work-briefly" -> {
        working = true;
        stopsAtReport = order[0].equals("work-briefly");
        untilReport = CALLS_BEFORE_REPORT;
      }
      case "sum" -> sum(Integer.parseInt(order[1]));
      case "sum-and-close" -> {
        sum(Integer.parseInt(order[1]));
        group.close();
      }
      case "barrier" -> {
        print("CALLING", -1, "");
        group.barrier();
        print("PASSED", -1, "");
      }
      case "pause" -> LockSupport.parkNanos(Duration.ofMillis(Long.parseLong(order[1])).toNanos());
      case "share" -> group.allSum(new int[] {42});
      case "differ" -> group.allMin(TypedBuffer.of(new short[7]));
      case "exit" -> {
        print("LAST", -1, "");
        call();
        System.exit(0);
      }
      default -> throw new IllegalArgumentException(order[0]);
    }
  }

  private void call() {
    count(workload.call(group, finished));
    if (--untilReport == 0) {
      working = !stopsAtReport;
      print("WORKING", -1, "");
    }
  }

  private void sum(int bytes) {
    print("CALLING", -1, "");
    count(Workload.sum(group, bytes / Integer.BYTES));
    print("PASSED", -1, "");
  }

  private void count(boolean resultIsRight) {
    if (!resultIsRight) {
      print("WRONG", -1, "");
      Runtime.getRuntime().halt(1);
    }
    finished++;
  }

  /** Some orders act on a call in progress, so this thread carries them out. */
  private void readOrders() {
    new BufferedReader(new InputStreamReader(System.in, UTF_8))
        .lines()
        .forEach(
            order -> {
              switch (order) {
                case "close" -> group.close();
                case "interrupt" -> caller.interrupt();
                case "usage" -> print("USAGE", -1, Usage.ofThisProcess().encode());
                default -> orders.add(order);
              }
            });
    Runtime.getRuntime().halt(1);
  }

  private void print(String kind, int blamed, String text) {
    long generation = group == null ? 0 : group.generation();
    System.out.println(
        new Event(kind, System.currentTimeMillis(), generation, finished, blamed, text).encode());
  }
}
