import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Sums a buffer in buckets and computes for 100 ms: with -Dsubmit=true, at the same time. */
final class Overlap implements Collectives.Variant {
  private static final int BUCKETS = 4;
  private static final long WORK_NANOS = 100_000_000;
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  private final boolean submits = Boolean.getBoolean("submit");
  private double result = 1;

  public static void main(String[] arguments) throws IOException {
    Collectives.serve(arguments, new Overlap());
  }

  @Override
  public void fusedSum(Group group, List<TypedBuffer> buffers) {
    long count = buffers.get(0).count() / BUCKETS;
    CompletableFuture<Void> last = CompletableFuture.completedFuture(null);
    for (int i = 0; i < BUCKETS; i++) {
      TypedBuffer bucket = buffers.get(0).slice(i * count, count);
      if (submits) {
        last = group.submit(same -> same.allSum(bucket));
      } else {
        group.allSum(bucket);
      }
    }
    work();
    last.join();
  }

  /** By this thread's own clock, so that any time the sums take from it makes it end later. */
  private void work() {
    long end = THREADS.getCurrentThreadCpuTime() + WORK_NANOS;
    while (THREADS.getCurrentThreadCpuTime() < end) {
      for (int i = 0; i < 10_000; i++) {
        result = Math.sqrt(result + i);
      }
    }
  }
}
