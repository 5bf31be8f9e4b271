package io.nuvec.distributed.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.sun.management.ThreadMXBean;
import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.util.Deadline;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

class ReducerTest {
  /** Elements before and after a range, which must stay as they are. */
  private static final int MARGIN = 3;

  private static final double[] FLOAT_EDGES = {
    0, 1, Float.MIN_VALUE, Float.MAX_VALUE, Double.MIN_VALUE, Double.MAX_VALUE, 1 / 0.0, Double.NaN
  };

  /** One for all tries, so that each finds the leftovers of another in the scratch arrays. */
  private final Reducer reducer = new Reducer();

  @Property(tries = 2500, seed = "1")
  void combinesAsTheReferenceDoesInEitherOrder(
      @ForAll DType type,
      @ForAll ReduceOp op,
      @ForAll("counts") int count,
      @ForAll Storage own,
      @ForAll Storage received,
      @ForAll long seed) {
    Random random = new Random(seed);
    int width = type.byteSize();
    long[] a = elements(type, count + 2 * MARGIN, random);
    long[] b = elements(type, count + 1, random);
    long[] expected = a.clone();
    for (int i = 0; i < count; i++) {
      expected[MARGIN + i] = Reference.combine(type, op, a[MARGIN + i], b[1 + i]);
    }
    long start = (long) MARGIN * width;
    long bytes = (long) count * width;
    Memory left = store(own, type, a);
    Memory right = store(received, type, b);
    Memory apart = store(own, type, a);

    reducer.combine(type, op, right, width, left, start, apart, start, bytes);
    assertSame(load(left, type), a);
    reducer.combine(type, op, left, start, right, width, left, start, bytes);

    assertSame(load(left, type), expected);
    assertSame(load(apart, type), expected);
    assertSame(load(right, type), b);
  }

  @Property(tries = 300, seed = "2")
  void dividesAsTheReferenceDoes(
      @ForAll("floatingTypes") DType type,
      @ForAll("counts") int count,
      @ForAll Storage storage,
      @ForAll @IntRange(min = 1, max = 1024) int divisor,
      @ForAll long seed) {
    long[] expected = elements(type, count + 2 * MARGIN, new Random(seed));
    Memory data = store(storage, type, expected);
    for (int i = MARGIN; i < MARGIN + count; i++) {
      expected[i] = Reference.divide(type, expected[i], divisor);
    }
    long width = type.byteSize();

    reducer.divide(type, data, MARGIN * width, count * width, divisor);

    assertSame(load(data, type), expected);
  }

  @Example
  void combinesEveryPairOfBytes() {
    long[] a = IntStream.range(0, 1 << 16).mapToLong(pair -> pair >> 8).toArray();
    long[] b = IntStream.range(0, 1 << 16).mapToLong(pair -> pair & 0xFF).toArray();
    for (DType type : new DType[] {DType.BOOL, DType.INT8, DType.UINT8}) {
      for (ReduceOp op : ReduceOp.values()) {
        Memory left = store(Storage.DIRECT, type, a);
        reducer.combine(type, op, left, 0, store(Storage.DIRECT, type, b), 0, left, 0, a.length);
        long[] expected = new long[a.length];
        Arrays.setAll(expected, i -> Reference.combine(type, op, a[i], b[i]));
        assertSame(load(left, type), expected);
      }
    }
  }

  @Example
  void usesTheVectorApiWhereTheJvmWasGivenIt() {
    boolean given =
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
            .anyMatch(flag -> flag.contains(Kernels.VECTOR_MODULE));
    assertThat(Kernels.areVector()).isEqualTo(given && Runtime.version().feature() >= 21);
  }

  @Example
  void refusesToDivideIntegers() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> reducer.divide(DType.INT32, Memory.allocate(4), 0, 4, 2))
        .withMessageContaining("INT32");
  }

  @Property
  void allocatesNothingOnceWarm(@ForAll DType type, @ForAll Storage storage) {
    ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
    Memory data = storage.allocate(type, 20_000);
    long least = Long.MAX_VALUE;
    // The JVM itself may allocate in a round, as it links or recompiles a method. Vectors are
    // objects until C2 has compiled their loop.
    Deadline compiled = Deadline.after(Duration.ofSeconds(Kernels.areVector() ? 30 : 0));
    for (int round = 0; least > 0 && (round < 5 || !compiled.hasPassed()); round++) {
      long before = threads.getCurrentThreadAllocatedBytes();
      reducer.combine(type, ReduceOp.SUM, data, 0, data, 0, data, 0, data.size());
      reducer.combine(type, ReduceOp.MAX, data, 0, data, 0, data, 0, 8);
      least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
    }
    assertThat(least).isZero();
  }

  /** The scalar path, either side of each size of block, and anything between. */
  @Provide
  Arbitrary<Integer> counts() {
    Arbitrary<Integer> nearBlocks =
        Arbitraries.of(1024, 2048, 4096, 8192)
            .flatMap(block -> Arbitraries.integers().between(block - 2, block + 2));
    return Arbitraries.oneOf(
        Arbitraries.integers().between(0, 20), nearBlocks, Arbitraries.integers().between(0, 5000));
  }

  @Provide
  Arbitrary<DType> floatingTypes() {
    return Arbitraries.of(
        DType.FLOAT16, DType.BFLOAT16, DType.FLOAT32, DType.FLOAT64, DType.COMPLEX64);
  }

  private static long[] elements(DType type, int count, Random random) {
    int unused = Long.SIZE - Byte.SIZE * type.byteSize();
    // With few edge values, a NaN is at times the only one in its block.
    int edgeOneIn = random.nextBoolean() ? 2 : 1000;
    long[] elements = new long[count];
    for (int i = 0; i < count; i++) {
      long bits = random.nextInt(edgeOneIn) == 0 ? edge(type, random) : random.nextLong();
      elements[i] = (bits << unused) >>> unused;
    }
    return elements;
  }

  private static long edge(DType type, Random random) {
    long top = 1L << (Byte.SIZE * type.byteSize() - 1);
    long sign = random.nextBoolean() ? top : 0;
    return switch (type) {
      case COMPLEX64 -> edge(DType.FLOAT32, random) | (edge(DType.FLOAT32, random) << 32);
      case FLOAT16, BFLOAT16, FLOAT32, FLOAT64 ->
          sign | Reference.bits(type, FLOAT_EDGES[random.nextInt(FLOAT_EDGES.length)]);
      default -> sign + random.nextInt(3) - 1;
    };
  }

  private static Memory store(Storage storage, DType type, long[] elements) {
    int width = type.byteSize();
    Memory memory = storage.allocate(type, elements.length * width);
    for (int i = 0; i < elements.length; i++) {
      memory.setBits((long) i * width, width, elements[i]);
    }
    return memory;
  }

  private static long[] load(Memory memory, DType type) {
    int width = type.byteSize();
    long[] elements = new long[(int) memory.size() / width];
    Arrays.setAll(elements, i -> memory.getBits((long) i * width, width));
    return elements;
  }

  private static void assertSame(long[] actual, long[] expected) {
    int at = Arrays.mismatch(actual, expected);
    assertThat(at)
        .withFailMessage(() -> "element %d is %x, not %x".formatted(at, actual[at], expected[at]))
        .isNegative();
  }
}
