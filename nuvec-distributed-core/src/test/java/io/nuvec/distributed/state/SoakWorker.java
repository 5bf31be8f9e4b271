package io.nuvec.distributed.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.registry.Distributed;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * A member that trains a {@link Model} in one short run after another. It takes orders on its
 * input, and prints {@link Report}s. Its arguments are its folder and how long a load pauses, in
 * ms.
 */
public final class SoakWorker {
  static final int WEIGHTS = 400_000;
  static final int RUN_STEPS = 250;
  static final String LOADING = "@loading";

  private static final int CHECKPOINT_STEPS = 100;

  private final Model model;
  private volatile long lastStep = Long.MAX_VALUE;
  private volatile boolean asked;
  private long generation;

  private SoakWorker(Path folder, long pauseMillis) {
    model = new Model(WEIGHTS, builder -> builder.checkpoint(folder, CHECKPOINT_STEPS));
    model.notes.onLoad =
        () -> {
          System.out.println(LOADING);
          LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pauseMillis));
        };
  }

  public static void main(String[] arguments) {
    SoakWorker worker = new SoakWorker(Path.of(arguments[0]), Long.parseLong(arguments[1]));
    Thread orders = new Thread(worker::readOrders, "orders");
    orders.setDaemon(true);
    orders.start();
    worker.train(Distributed.connect(GroupConfig.fromEnvironment()));
    // With no goodbye, which the others must not need.
    Runtime.getRuntime().halt(0);
  }

  private void train(Group group) {
    for (long steps = RUN_STEPS; steps <= lastStep; steps += RUN_STEPS) {
      model.state.run(group, steps, this::compute);
    }
    report("end", group);
  }

  private Runnable compute(Step step) throws InterruptedException {
    Thread.sleep(2);
    Runnable change = model.gradient(step);
    if (generation != step.group().generation()) {
      generation = step.group().generation();
      report("first", step.group());
    }
    if (asked) {
      asked = false;
      report("asked", step.group());
    }
    return change;
  }

  private void report(String kind, Group group) {
    String members = group.members().stream().map(Member::id).sorted().collect(joining(","));
    System.out.println(
        new Report(kind, group.generation(), model.state.step(), model.bits(), members).encode());
  }

  private void readOrders() {
    new BufferedReader(new InputStreamReader(System.in, UTF_8))
        .lines()
        .forEach(
            order -> {
              if (order.equals("report")) {
                asked = true;
              } else {
                lastStep = Long.parseLong(order);
              }
            });
    Runtime.getRuntime().halt(1);
  }

  /** The state after so many steps, and the members in the order of their names. */
  record Report(String kind, long generation, long step, long bits, String members) {
    static final String MARKER = "@report ";

    static Report decode(String line) {
      String[] words = line.substring(line.indexOf(MARKER)).split(" ", -1);
      return new Report(
          words[1],
          Long.parseLong(words[2]),
          Long.parseLong(words[3]),
          Long.parseLong(words[4]),
          words[5]);
    }

    String encode() {
      return MARKER + kind + " " + generation + " " + step + " " + bits + " " + members;
    }
  }
}
