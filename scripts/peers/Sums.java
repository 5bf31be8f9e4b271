import com.sun.management.ThreadMXBean;
import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.registry.Distributed;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Scanner;

/**
 * One of two ranks for scripts/compare-release, on any release's public API. For each line "BYTES
 * SECONDS" of its input it sums float32 in place for that long, and prints a line of JSON.
 */
public final class Sums {
  /** A prime, so that data in the wrong place shows. */
  private static final int PERIOD = 4093;

  /** Each sum after the first doubles the values, which stay exact and finite for this many. */
  private static final int MOST_CALLS = 64;

  private static final int BATCH_BYTES = 1 << 20;
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  private final Group group;
  private final FloatBuffer values;
  private final TypedBuffer buffer;
  private final int calls;
  private final FloatBuffer input;
  private final FloatBuffer expected;
  private long allocated;

  private Sums(Group group, int bytes) {
    this.group = group;
    ByteBuffer memory = direct(bytes);
    values = memory.asFloatBuffer();
    buffer = TypedBuffer.wrap(memory, DType.FLOAT32);
    calls = Math.max(1, Math.min(MOST_CALLS, BATCH_BYTES / bytes));
    input = pattern(group.rank() + 1);
    expected = pattern(Math.scalb(3f, calls - 1));
  }

  public static void main(String[] arguments) {
    try (Group group = Distributed.init()) {
      Map<Integer, Sums> bySize = new HashMap<>();
      for (Scanner in = new Scanner(System.in); in.hasNext(); ) {
        Sums sums = bySize.computeIfAbsent(in.nextInt(), bytes -> new Sums(group, bytes));
        System.out.println(sums.round(Double.parseDouble(in.next())));
      }
    }
  }

  private String round(double seconds) {
    long end = System.nanoTime() + (long) (seconds * 1e9);
    long[] nanos = new long[1 << 14];
    long[] shared = new long[2];
    TypedBuffer slowestAndDone = TypedBuffer.of(shared);
    int batches = 0;
    allocated = 0;
    do {
      shared[0] = batch();
      shared[1] = System.nanoTime() - end >= 0 ? 1 : 0;
      group.allMax(slowestAndDone);
      nanos[batches++ % nanos.length] = shared[0];
      check();
    } while (shared[1] == 0);
    int kept = Math.min(batches, nanos.length);
    Arrays.sort(nanos, 0, kept);
    return "{\"nanos\": %s, \"allocated\": %s, \"transport\": \"%s\"}"
        .formatted(
            (double) nanos[kept / 2] / calls,
            (double) allocated / batches / calls,
            group.health().peers().get(0).transport());
  }

  private long batch() {
    for (int at = 0; at < values.capacity(); at += PERIOD) {
      values.put(at, input, 0, Math.min(PERIOD, values.capacity() - at));
    }
    group.barrier();
    long before = THREADS.getCurrentThreadAllocatedBytes();
    long start = System.nanoTime();
    for (int call = 0; call < calls; call++) {
      group.allSum(buffer);
    }
    long nanos = System.nanoTime() - start;
    allocated += THREADS.getCurrentThreadAllocatedBytes() - before;
    return nanos;
  }

  private void check() {
    for (int at = 0; at < values.capacity(); at += PERIOD) {
      int count = Math.min(PERIOD, values.capacity() - at);
      if (!values.slice(at, count).equals(expected.slice(0, count))) {
        throw new AssertionError("a wrong sum from element " + at + " of " + values.capacity());
      }
    }
  }

  private static FloatBuffer pattern(float factor) {
    FloatBuffer pattern = direct(PERIOD * Float.BYTES).asFloatBuffer();
    for (int i = 0; i < PERIOD; i++) {
      pattern.put(i, factor * (i + 1));
    }
    return pattern;
  }

  private static ByteBuffer direct(int bytes) {
    return ByteBuffer.allocateDirect(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }
}
