package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.BufferAccess;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** One combine of what a link delivered into a caller's buffer. Run by scripts/bench-kernels. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(1)
@Warmup(iterations = 7, time = 100, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 5, time = 60, timeUnit = TimeUnit.MILLISECONDS)
public class ReducerBenchmark {
  @Param({
    "BOOL",
    "INT8",
    "INT32",
    "INT64",
    "FLOAT16",
    "BFLOAT16",
    "FLOAT32",
    "FLOAT64",
    "COMPLEX64"
  })
  public DType type;

  @Param({"SUM", "MAX"})
  public ReduceOp op;

  @Param("65536")
  public int bytes;

  /** Whether the caller's buffers are arrays. */
  @Param("false")
  public boolean heap;

  private final Reducer reducer = new Reducer();
  private Memory own;
  private Memory received;
  private Memory result;

  @Setup
  public void fill() {
    own = heap ? Storage.ARRAY.allocate(type, bytes) : Memory.allocate(bytes);
    result = heap ? Storage.ARRAY.allocate(type, bytes) : Memory.allocate(bytes);
    received = randomElements(1);
    randomElements(2).copyTo(0, own, 0, bytes);
  }

  /** Out of place, since sums in place would soon all be infinite. */
  @Benchmark
  public void combine() {
    reducer.combine(type, op, own, 0, received, 0, result, 0, bytes);
  }

  @TearDown
  public void check() {
    int width = type.byteSize();
    for (int at = 0; at < bytes; at += width) {
      long expected =
          Reference.combine(type, op, own.getBits(at, width), received.getBits(at, width));
      if (result.getBits(at, width) != expected) {
        throw new IllegalStateException("wrong result at byte " + at);
      }
    }
  }

  private Memory randomElements(long seed) {
    Random random = new Random(seed);
    TypedBuffer buffer = TypedBuffer.allocate(type, bytes / type.byteSize());
    for (int i = 0; i < buffer.count(); i++) {
      buffer.setDouble(i, 20 * random.nextGaussian());
    }
    return BufferAccess.memoryOf(buffer);
  }
}
