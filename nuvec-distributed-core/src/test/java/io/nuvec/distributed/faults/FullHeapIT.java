package io.nuvec.distributed.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.registry.GroupRegistry;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.PairOfRanks;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.Trial;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An application that fills its heap for a while, so that any thread's allocation may throw. */
class FullHeapIT {
  private static final Duration LIMIT = Duration.ofSeconds(60);

  @RegisterExtension final Trial trial = new Trial();

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void healthTellsTheTruthAndTheGroupFormsAgain(boolean sharedMemory) throws Exception {
    Prerequisites.requireCi("seconds of collecting a full heap");
    PairOfRanks pair = trial.own(new PairOfRanks());
    String classPath = System.getProperty("java.class.path");
    Child hog =
        trial.own(
            Child.start(
                Child.java("-Xmx32m", "-cp", classPath, Hog.class.getName()),
                Map.of(
                    "NUVEC_DISTRIBUTED_RING_HOSTS", pair.hosts(),
                    "NUVEC_DISTRIBUTED_RANK", "0",
                    "NUVEC_DISTRIBUTED_SHARED_MEMORY", Boolean.toString(sharedMemory))));
    GroupRegistry peer = trial.own(new GroupRegistry(pair.config(1).build()));
    for (int round = 0; round < 2; round++) {
      hog.writeLine("sum");
      assertThat(PairOfRanks.sum(peer.init())).isEqualTo(3);
      hog.writeLine("fill");
      String health = hog.awaitLine("freed:", LIMIT);

      // Whichever it is, the peer comes to agree: a group that is up works, and one that is down
      // ends.
      if (health.contains("DOWN")) {
        Trial.awaitDown(peer.defaultGroup());
      }
    }
    hog.writeLine("sum");
    assertThat(PairOfRanks.sum(peer.init())).isEqualTo(3);
    peer.close();
    hog.writeLine("await");
    hog.awaitLine("noticed", LIMIT);
  }

  /** Rank 0, which does what its input says. */
  static final class Hog {
    private static Object[] ballast;

    public static void main(String[] arguments) throws Exception {
      BufferedReader orders =
          new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      for (String order = orders.readLine(); order != null; order = orders.readLine()) {
        switch (order) {
          case "sum" -> Distributed.init().allSum(new int[] {1});
          case "fill" -> {
            fillFor(Duration.ofSeconds(2).toNanos());
            Thread.sleep(1000);
            System.out.println("freed: " + Distributed.defaultGroup().health());
          }
          default -> {
            while (Distributed.defaultGroup().health().isUp()) {
              Thread.sleep(10);
            }
            System.out.println("noticed");
          }
        }
      }
    }

    private static void fillFor(long nanos) {
      long start = System.nanoTime();
      for (int size = 1 << 20; size > 1 || System.nanoTime() - start < nanos; ) {
        try {
          Object[] more = new Object[size];
          more[0] = ballast;
          ballast = more;
        } catch (OutOfMemoryError full) {
          size = Math.max(1, size / 2);
        }
      }
      ballast = null;
    }
  }
}
