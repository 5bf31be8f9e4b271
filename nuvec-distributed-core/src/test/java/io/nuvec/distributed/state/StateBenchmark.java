package io.nuvec.distributed.state;

import com.sun.management.ThreadMXBean;
import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.SharedFolder;
import io.nuvec.distributed.testing.LocalRanks;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Times a step, a heal and a checkpoint on two ranks in this JVM, each in turn with the same work
 * written by hand. Every figure is a median over the pairs.
 */
@Command(name = "scripts/bench-state", showDefaultValues = true)
public final class StateBenchmark implements Runnable {
  private static final int FLOATS_PER_MIB = 1 << 18;
  private static final int WARM_UP_PAIRS = 3;
  private static final LocalRanks TWO = LocalRanks.of(2).within(Duration.ofMinutes(30));

  @Option(names = "--pairs", description = "How often each is measured.")
  private int pairs = 15;

  @Option(names = "--steps", description = "The steps of one run.")
  private int steps = 4000;

  @Option(names = "--heal", split = ",", description = "The MiB that a newcomer gets.")
  private int[] healMib = {102, 1024};

  @Option(names = "--checkpoint", description = "The MiB of a checkpoint.")
  private int checkpointMib = 256;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Shows this help.")
  boolean help;

  public static void main(String[] arguments) {
    System.exit(new CommandLine(new StateBenchmark()).execute(arguments));
  }

  @Override
  public void run() {
    print("a step with a sum of 1 MiB", "the loop by hand", TWO.call(this::step).get(0));
    for (int mib : healMib) {
      AtomicLong allocated = new AtomicLong();
      List<Pair> times = TWO.call(group -> heal(group, mib, allocated)).get(1);
      print("a heal of " + mib + " MiB", "a broadcast", times);
      System.out.printf("  in which the newcomer allocates %.1f MiB%n", allocated.get() / 0x1p20);
    }
    print("a checkpoint of " + checkpointMib + " MiB", "one copy in memory", checkpoint());
  }

  private List<Pair> step(Group group) {
    float[] weights = new float[FLOATS_PER_MIB];
    float[] gradient = new float[FLOATS_PER_MIB];
    ReplicatedState state = ReplicatedState.builder().add("w", TypedBuffer.of(weights)).build();
    // It touches one weight, so that the sum is nearly all of the step.
    Runnable descend = () -> weights[0] -= gradient[0];
    StepFunction function =
        step -> {
          step.group().allSum(gradient);
          return descend;
        };
    Runnable byHand =
        () -> {
          for (int i = 0; i < steps; i++) {
            group.allSum(gradient);
            descend.run();
          }
        };
    return alternate(
        () -> nanosOf(group, () -> state.run(group, state.step() + steps, function)) / steps,
        () -> nanosOf(group, byHand) / steps);
  }

  /** Rank 0 is at step 1, and rank 1 comes with a new state each time. */
  private List<Pair> heal(Group group, int mib, AtomicLong allocated) {
    TypedBuffer weights = TypedBuffer.allocate(DType.FLOAT32, (long) mib * FLOATS_PER_MIB);
    Supplier<ReplicatedState> blank = () -> ReplicatedState.builder().add("w", weights).build();
    ReplicatedState source = blank.get();
    return alternate(
        () -> {
          ReplicatedState state = group.rank() == 0 ? source : blank.get();
          long[] reached = {source.step()};
          group.broadcast(TypedBuffer.of(reached), 0);
          weights.setDouble(0, group.rank());
          long before = allocatedBytes();
          long start = System.nanoTime();
          long[] firstStepAt = {0};
          state.run(
              group,
              reached[0] + 1,
              step -> {
                firstStepAt[0] = System.nanoTime();
                if (group.rank() == 1) {
                  allocated.set(allocatedBytes() - before);
                }
                return () -> {};
              });
          return firstStepAt[0] - start;
        },
        () -> nanosOf(group, () -> group.broadcast(weights, 0)));
  }

  /** The pause is from the end of a step that has a checkpoint to the start of the next. */
  private List<Pair> checkpoint() {
    long count = (long) checkpointMib * FLOATS_PER_MIB;
    TypedBuffer weights = TypedBuffer.allocate(DType.FLOAT32, count);
    TypedBuffer copy = TypedBuffer.allocate(DType.FLOAT32, count);
    try (SharedFolder folder = SharedFolder.start();
        Group group = Distributed.single()) {
      ReplicatedState state =
          ReplicatedState.builder().add("w", weights).checkpoint(folder.path(), 2).build();
      long[] appliedAt = {0};
      long[] pause = {0};
      StepFunction function =
          step -> {
            if (step.number() % 2 == 0) {
              pause[0] = System.nanoTime() - appliedAt[0];
            }
            return () -> appliedAt[0] = System.nanoTime();
          };
      state.run(group, 1, function);
      return alternate(
          () -> {
            state.run(group, state.step() + 2, function);
            return pause[0];
          },
          () -> nanosOf(group, () -> copy.copyFrom(weights)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private List<Pair> alternate(LongSupplier ours, LongSupplier byHand) {
    List<Pair> measured = new ArrayList<>();
    for (int i = 0; i < WARM_UP_PAIRS + pairs; i++) {
      long before = i % 2 == 0 ? byHand.getAsLong() : 0;
      measured.add(new Pair(ours.getAsLong(), i % 2 == 0 ? before : byHand.getAsLong()));
    }
    return measured.subList(WARM_UP_PAIRS, measured.size());
  }

  private static long nanosOf(Group group, Runnable work) {
    group.barrier();
    long start = System.nanoTime();
    work.run();
    return System.nanoTime() - start;
  }

  private static long allocatedBytes() {
    return ((ThreadMXBean) ManagementFactory.getThreadMXBean()).getCurrentThreadAllocatedBytes();
  }

  private static void print(String ours, String byHand, List<Pair> pairs) {
    double[] ratios = sorted(pairs, pair -> (double) pair.ours() / (double) pair.byHand());
    int middle = pairs.size() / 2;
    System.out.printf(
        "%s: %.3f ms; %s: %.3f ms; ratio %.3f (quartiles %.3f to %.3f)%n",
        ours,
        sorted(pairs, pair -> (double) pair.ours())[middle] / 1e6,
        byHand,
        sorted(pairs, pair -> (double) pair.byHand())[middle] / 1e6,
        ratios[middle],
        ratios[pairs.size() / 4],
        ratios[pairs.size() * 3 / 4]);
  }

  private static double[] sorted(List<Pair> pairs, ToDoubleFunction<Pair> figure) {
    return pairs.stream().mapToDouble(figure).sorted().toArray();
  }

  private record Pair(long ours, long byHand) {}
}
