import com.sun.management.ThreadMXBean;
import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.FileReader;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Runs the rounds that ranks.py asks for, as sampler.h does in C. */
final class Sampler {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  /** The calls of one batch. Only {@code run} is timed, but all steps count as allocation. */
  interface Batch {
    void fill();

    void barrier();

    void run();

    void check();
  }

  interface Factory {
    /** A batch of {@code calls} calls, each of {@code bytes}. */
    Batch create(String operation, int bytes, int calls);
  }

  static void serve(String folder, int rank, String transports, Factory factory)
      throws IOException {
    Map<List<String>, Batch> byLoad = new HashMap<>();
    try (BufferedReader in = new BufferedReader(new FileReader(folder + "/in." + rank));
        OutputStream out = new FileOutputStream(folder + "/out." + rank)) {
      out.write((transports + "\n").getBytes());
      for (String line; (line = in.readLine()) != null; ) {
        String[] words = line.split(" ");
        int size = Integer.parseInt(words[1]);
        int calls = Integer.parseInt(words[2]);
        Batch batch =
            byLoad.computeIfAbsent(
                List.of(words[0], words[1]), load -> factory.create(words[0], size, calls));
        out.write(round(batch, Integer.parseInt(words[3]), words[4].equals("1")));
      }
    }
  }

  private static byte[] round(Batch batch, int batches, boolean barrier) {
    long[] reply = new long[1 + batches];
    long allocated = THREADS.getCurrentThreadAllocatedBytes();
    for (int i = 1; i <= batches; i++) {
      reply[i] = sample(batch, barrier);
    }
    reply[0] = THREADS.getCurrentThreadAllocatedBytes() - allocated;
    ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES * reply.length);
    bytes.order(ByteOrder.nativeOrder()).asLongBuffer().put(reply);
    return bytes.array();
  }

  private static long sample(Batch batch, boolean barrier) {
    batch.fill();
    if (barrier) {
      batch.barrier();
    }
    long start = System.nanoTime();
    batch.run();
    long nanos = System.nanoTime() - start;
    batch.check();
    return nanos;
  }
}
