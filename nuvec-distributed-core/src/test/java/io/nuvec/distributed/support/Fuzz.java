package io.nuvec.distributed.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.Objects;
import java.util.Random;

/** Feeds damaged bytes to a decoder. */
public final class Fuzz {
  /** Leaves room for the classes that a first run loads. */
  private static final long MOST_ALLOCATED = 8 << 20;

  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  private Fuzz() {}

  /** Something that reads bytes of the wire. */
  public interface Decoding {
    void run() throws IOException;
  }

  /** Arbitrary bytes, or the valid ones cut short, lengthened, or with a few of them changed. */
  public static byte[] mutate(byte[] valid, long seed) {
    Random random = new Random(seed);
    int kind = random.nextInt(8);
    byte[] bytes = Arrays.copyOf(valid, kind < 3 ? random.nextInt(2 * valid.length) : valid.length);
    if (kind == 0) {
      random.nextBytes(bytes);
    }
    for (int left = kind < 2 ? 0 : 1 + random.nextInt(3); left > 0 && bytes.length > 0; left--) {
      bytes[random.nextInt(bytes.length)] = (byte) (random.nextBoolean() ? -1 : random.nextInt());
    }
    return bytes;
  }

  /** Fails unless decoding returns or throws an I/O error, soon and without a large allocation. */
  public static void assertHarmless(Decoding decoding) throws Exception {
    long allocated =
        Trial.result(
            Ranks.start(
                () -> {
                  long before = THREADS.getCurrentThreadAllocatedBytes();
                  try {
                    decoding.run();
                  } catch (IOException e) {
                    Objects.requireNonNull(e.getMessage(), "an error says what is wrong");
                  }
                  return THREADS.getCurrentThreadAllocatedBytes() - before;
                }));
    assertThat(allocated).isLessThan(MOST_ALLOCATED);
  }
}
