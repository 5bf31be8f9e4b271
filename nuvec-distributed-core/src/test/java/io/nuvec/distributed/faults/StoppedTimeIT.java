package io.nuvec.distributed.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.Trial;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** All ranks are stopped at once, as when a laptop sleeps. */
class StoppedTimeIT {
  private static final Duration CALL_TIMEOUT = Duration.ofSeconds(3);

  @RegisterExtension final Trial trial = new Trial();

  @ParameterizedTest
  @CsvSource({"nuvec, true", "mlx, false"})
  void onlyTimeThatARankRanCountsAgainstItsCall(String wire, boolean sharedMemory)
      throws Exception {
    Prerequisites.requireCi("several times the call timeout");
    Cluster cluster = trial.own(new Cluster(2, sharedMemory));
    cluster.set(Setting.WIRE, wire).set(Setting.CALL_TIMEOUT, CALL_TIMEOUT).form();
    cluster.order("barrier", List.of(0));
    cluster.await("CALLING", 0);
    Thread.sleep(100);

    signalAll(cluster, "STOP");
    Thread.sleep(CALL_TIMEOUT.plusSeconds(1).toMillis());
    signalAll(cluster, "CONT");
    Thread.sleep(500);
    cluster.order("barrier", List.of(1));

    assertThat(Cluster.generationOf(cluster.await("PASSED", cluster.ranks()))).isOne();
    cluster.order("barrier", List.of(0));
    assertThat(cluster.await("DOWN", 0).text()).contains("CallTimeoutException");
  }

  private static void signalAll(Cluster cluster, String signal) throws Exception {
    for (int rank : cluster.ranks()) {
      cluster.signal(rank, signal);
    }
  }
}
