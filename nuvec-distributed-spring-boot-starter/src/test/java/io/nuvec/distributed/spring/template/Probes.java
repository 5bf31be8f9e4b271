package io.nuvec.distributed.spring.template;

import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import org.springframework.beans.factory.annotation.Autowired;

/** Listeners that do what the tests need to see, good and bad. */
class Probes {
  record Job(int id, int failOn) {
    static Job sound(int id) {
      return new Job(id, -1);
    }
  }

  record Point(int x, int y) {}

  final Queue<Integer> started = new ConcurrentLinkedQueue<>();
  final Semaphore entered = new Semaphore(0);
  final Semaphore released = new Semaphore(0);
  final Semaphore interrupted = new Semaphore(0);
  final Semaphore gaveUp = new Semaphore(0);
  volatile Group leaked;
  @Autowired private GroupOperations template;

  @GroupListener("job")
  int job(Job job, Group group) {
    started.add(job.id());
    if (job.failOn() == group.rank()) {
      throw new IllegalStateException("job " + job.id() + " is cursed");
    }
    int[] sum = {job.id() + group.rank()};
    group.allSum(sum);
    return sum[0];
  }

  @GroupListener("rank")
  int rank(Group group) {
    return group.rank();
  }

  @GroupListener("shift")
  List<Point> shift(Group group, List<Point> points) {
    return points.stream().map(point -> new Point(point.x() + group.rank(), point.y())).toList();
  }

  @GroupListener("echo")
  byte[] echo(byte[] bytes) {
    return bytes;
  }

  @GroupListener("echo-buffer")
  TypedBuffer echoBuffer(TypedBuffer buffer) {
    return buffer;
  }

  @GroupListener("describe")
  String describe(Object request) {
    return request.toString();
  }

  @GroupListener("zeros")
  byte[] zeros(int count) {
    return new byte[count];
  }

  @GroupListener("nothing")
  void nothing() {}

  @GroupListener("gather-ranks")
  List<byte[]> gatherRanks(Group group) {
    return group.allGatherBytes(new byte[group.rank()]);
  }

  @GroupListener("pass-right")
  int passRight(Group group) {
    int[] received = new int[1];
    TypedBuffer own = TypedBuffer.of(new int[] {group.rank()});
    if (group.rank() == 0) {
      group.send(own, 1);
    } else if (group.rank() == 1) {
      received[0] = -1;
      group.recv(TypedBuffer.of(received), 0);
    }
    return received[0];
  }

  /** Blocks on the given rank until it is released, and then throws if told to. */
  @GroupListener(value = "hold", interruptible = true)
  void hold(Job job, Group group) throws InterruptedException {
    if (group.rank() == job.id()) {
      entered.release();
      try {
        released.acquire();
      } catch (InterruptedException e) {
        interrupted.release();
        throw e;
      }
    }
    if (group.rank() == job.failOn()) {
      throw new AssertionError("an Error, not an Exception");
    }
  }

  @GroupListener("hold-deaf")
  void holdDeaf(int rank, Group group) {
    if (group.rank() == rank) {
      released.acquireUninterruptibly();
    }
  }

  @GroupListener("stray")
  void stray(String call, Group group) {
    if (group.rank() == 1) {
      switch (call) {
        case "allSum" -> group.allSum(new int[1]);
        case "allGatherBytes" -> group.allGatherBytes(new byte[8]);
        case "send" -> group.send(TypedBuffer.of(new int[1]), 0);
        default -> throw new IllegalArgumentException(call);
      }
    }
  }

  @GroupListener("leak")
  void leak(Group group) {
    leaked = group;
  }

  @GroupListener("misuse")
  void misuse(String call, Group group) {
    switch (call) {
      case "split" -> group.split(0, 0).close();
      case "submit" -> group.submit(Group::barrier).join();
      default -> {
        if (group.rank() == 1) {
          group.abort(new IllegalStateException(call));
        }
        group.barrier();
      }
    }
  }

  @GroupListener("combine-badly")
  void combineBadly(Group group) {
    group.allCombine(
        TypedBuffer.of(new int[1]),
        (lower, higher) -> {
          throw new ArithmeticException("a bug in the combiner");
        });
  }

  @GroupListener("retry")
  void retry(Group group) {
    if (group.rank() != 0) {
      return;
    }
    group.current(Duration.ofSeconds(1)).close();
    group.abort(new IllegalStateException("a bug"));
    assertThatIllegalStateException()
        .isThrownBy(() -> group.current(Duration.ofSeconds(1)))
        .withMessageContaining("cannot form again");
    gaveUp.release();
  }

  @GroupListener("close")
  void close(Group group) {
    group.close();
  }

  @GroupListener("self-interrupt")
  void selfInterrupt() {
    Thread.currentThread().interrupt();
  }

  @GroupListener("recurse")
  void recurse() {
    template.invoke("nothing", null);
  }

  /** Runs the action on a thread of its own. */
  static CompletableFuture<Void> async(Runnable action) {
    return CompletableFuture.runAsync(action, task -> new Thread(task).start());
  }
}
