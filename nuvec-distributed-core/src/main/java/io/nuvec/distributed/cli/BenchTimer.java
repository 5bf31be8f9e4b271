package io.nuvec.distributed.cli;

import com.sun.management.OperatingSystemMXBean;
import com.sun.management.ThreadMXBean;
import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.stream.DoubleStream;

/**
 * Times workloads. A sample is: fill, barrier, a timed batch of calls, a maximum over the ranks of
 * that time, check. The peers' programs under {@code scripts/peers} do the same.
 */
final class BenchTimer {
  private static final int COLD_CALLS = 10;
  private static final int MAX_WARM_UP_WINDOWS = 100;

  /** The compiler also rests between its tiers, while it counts calls. */
  private static final int QUIET_WINDOWS = 3;

  /** The process's CPU time comes in ticks of 10 ms, so less than this says nothing. */
  private static final long BUSY_NANOS = 15_000_000;

  private static final long COMPILING_MILLIS = 5;

  private static final int NANOS = 0;
  private static final int FLAG = 1;
  private static final int HEAP_BYTES = 2;

  /** One row's figures. Times and heap bytes are for one call, on the worst rank. */
  record Result(
      BenchWorkload.Spec spec,
      long bytes,
      int batch,
      int samples,
      double medianMicros,
      double p99Micros,
      double heapBytes,
      long wrong) {}

  private final ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
  private final OperatingSystemMXBean system =
      ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
  private final CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
  private final TypedBuffer worst = TypedBuffer.allocate(DType.FLOAT32, 3);
  private final Group group;
  private final long warmUpNanos;
  private final long measureNanos;
  private final int minSamples;
  private long wrong;
  private long wrongReported;
  private double heapBytes;

  BenchTimer(Group group, double warmUpSeconds, double seconds, int minSamples) {
    this.group = group;
    warmUpNanos = (long) (warmUpSeconds * 1e9);
    measureNanos = (long) (seconds * 1e9);
    this.minSamples = minSamples;
  }

  /** The wrong elements that this rank has seen itself. */
  long wrongHere() {
    return wrong;
  }

  /** This rank's microseconds for each of the first calls. */
  double[] firstCalls(BenchWorkload.Spec spec) {
    BenchWorkload workload = new BenchWorkload(group, spec.forFirstCalls());
    double[] micros = new double[COLD_CALLS];
    for (int i = 0; i < micros.length; i++) {
      workload.fill();
      long start = System.nanoTime();
      workload.run();
      micros[i] = (System.nanoTime() - start) / 1e3;
      wrong += workload.countWrong();
    }
    return micros;
  }

  Result measure(BenchWorkload.Spec spec) {
    BenchWorkload workload = new BenchWorkload(group, spec);
    warmUp(workload);
    heapBytes = 0;
    double[] micros = sampleFor(workload, measureNanos, minSamples);
    Arrays.sort(micros);
    long[] wrongInRow = {wrong - wrongReported};
    wrongReported = wrong;
    group.allSum(wrongInRow);
    return new Result(
        spec,
        workload.bytesPerCall(),
        workload.calls(),
        micros.length,
        micros[micros.length / 2],
        micros[(int) (micros.length * 0.99)],
        heapBytes / micros.length / workload.calls(),
        wrongInRow[0]);
  }

  /** Runs window after window until several in a row pass with no rank's JIT compiler at work. */
  private void warmUp(BenchWorkload workload) {
    int windows = warmUpNanos > 0 ? MAX_WARM_UP_WINDOWS : 0;
    for (int quiet = 0; quiet < QUIET_WINDOWS && windows > 0; windows--) {
      long compiled = compiledMillis();
      long background = backgroundNanos();
      long start = System.nanoTime();
      sampleFor(workload, warmUpNanos, 1);
      // Heartbeats and collections take a little of any window, so a long one gets more slack.
      long slack = (System.nanoTime() - start) / 50;
      // A compilation is counted only once it ends. Until then it shows as other threads' CPU time.
      boolean compiling =
          compiledMillis() - compiled > COMPILING_MILLIS + slack / 1_000_000
              || backgroundNanos() - background > BUSY_NANOS + slack;
      quiet = agree(0, 0, compiling) ? 0 : quiet + 1;
    }
  }

  private double[] sampleFor(BenchWorkload workload, long nanos, int atLeast) {
    DoubleStream.Builder micros = DoubleStream.builder();
    long deadline = System.nanoTime() + nanos;
    boolean timeIsUp = false;
    for (int taken = 0; taken < atLeast || !timeIsUp; taken++) {
      timeIsUp = sample(workload, deadline);
      micros.add(worst.getDouble(NANOS) / 1e3 / workload.calls());
      heapBytes += worst.getDouble(HEAP_BYTES);
    }
    return micros.build().toArray();
  }

  private boolean sample(BenchWorkload workload, long deadline) {
    workload.fill();
    group.barrier();
    long allocated = threads.getCurrentThreadAllocatedBytes();
    long start = System.nanoTime();
    workload.run();
    long end = System.nanoTime();
    allocated = threads.getCurrentThreadAllocatedBytes() - allocated;
    boolean timeIsUp = agree(end - start, allocated, end - deadline >= 0);
    wrong += workload.countWrong();
    return timeIsUp;
  }

  /**
   * Leaves the ranks' greatest figures in {@link #worst}, and tells whether any raised the flag.
   */
  private boolean agree(long nanos, long allocated, boolean flag) {
    worst.setLong(NANOS, nanos);
    worst.setLong(HEAP_BYTES, allocated);
    worst.setLong(FLAG, flag ? 1 : 0);
    group.allMax(worst);
    return worst.getLong(FLAG) != 0;
  }

  private long compiledMillis() {
    return compiler == null ? 0 : compiler.getTotalCompilationTime();
  }

  private long backgroundNanos() {
    return system.getProcessCpuTime() - threads.getCurrentThreadCpuTime();
  }
}
