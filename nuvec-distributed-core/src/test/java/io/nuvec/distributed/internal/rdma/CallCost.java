package io.nuvec.distributed.internal.rdma;

import com.sun.jna.Function;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;

/**
 * Measures JNA's three ways to call a function pointer, in alternating rounds. The function is
 * {@code memcmp} of one byte, which has the shape of the verbs' hot calls and does next to nothing.
 */
public final class CallCost {
  private static final int ROUNDS = 11;
  private static final int CALLS = 500_000;
  private static final NativeBlock BYTES = new NativeBlock(8);

  private CallCost() {}

  private static native int memcmp(long one, long other, long length);

  public static void main(String[] arguments) {
    NativeLibrary libc = NativeLibrary.getInstance("c");
    Native.register(CallCost.class, libc);
    Function function = libc.getFunction("memcmp");
    PointerCall prepared = new PointerCall(Pointer.nativeValue(function));
    BYTES.bytes.put(0, (byte) 1);
    long one = BYTES.address;
    long zero = one + 1;

    List<Way> ways =
        List.of(
            new Way("prepared libffi frame", () -> prepared.call(one, zero, 1)),
            new Way("direct mapping", () -> memcmp(one, zero, 1)),
            new Way("Function.invokeInt", () -> function.invokeInt(new Object[] {one, zero, 1L})));
    for (int round = 0; round < ROUNDS; round++) {
      ways.forEach(Way::measure);
    }
    ways.forEach(Way::print);
  }

  private static final class Way {
    private final String name;
    private final IntSupplier call;
    private final List<Double> nanos = new ArrayList<>();
    private long allocated;

    Way(String name, IntSupplier call) {
      this.name = name;
      this.call = call;
    }

    void measure() {
      ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
      long bytes = threads.getCurrentThreadAllocatedBytes();
      long start = System.nanoTime();
      for (int i = 0; i < CALLS; i++) {
        if (call.getAsInt() <= 0) {
          throw new AssertionError(name + " gave a wrong result");
        }
      }
      nanos.add((double) (System.nanoTime() - start) / CALLS);
      allocated = (threads.getCurrentThreadAllocatedBytes() - bytes) / CALLS;
    }

    void print() {
      nanos.sort(null);
      System.out.printf("%-22s %6.0f ns %4d bytes%n", name, nanos.get(ROUNDS / 2), allocated);
    }
  }
}
