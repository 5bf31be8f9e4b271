package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Prerequisites;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LaunchersIT {
  @Test
  void theRunScriptStartsThreeRanksAndTakesThemWithIt() throws Exception {
    Prerequisites.requireCi("bash, and time for three starts");
    int port = Ring.freePortsInARow(6);
    Map<String, String> environment =
        Map.of(
            "HTTP_PORT",
            "" + port,
            "RING_PORT",
            "" + (port + 3),
            "JAVA_HOME",
            System.getProperty("java.home"),
            "JDK_JAVA_OPTIONS",
            "-XX:TieredStopAtLevel=1");

    try (Child run = Child.start(List.of("./run"), environment)) {
      Ring.checkLaunched(run, port, 3);
      await().atMost(App.PATIENCE).until(() -> run.output().contains("Ctrl-C"));
      List<ProcessHandle> ranks = run.process().children().toList();
      run.signal("TERM");

      assertThat(run.awaitExit(Duration.ofSeconds(30))).isEqualTo(143);
      assertThat(ranks).hasSizeGreaterThanOrEqualTo(3).noneMatch(ProcessHandle::isAlive);
      for (int rank = 0; rank < 3; rank++) {
        assertThat(run.output()).contains(new App(port + rank).url("/actuator/health"));
      }
    }
  }

  @Test
  void mpirunGivesEachProcessItsRank() throws Exception {
    Prerequisites.requireFullRun();
    int port = Ring.freePortsInARow(4);
    List<String> command =
        new ArrayList<>(
            List.of("mpirun --allow-run-as-root --oversubscribe --bind-to none -n 2".split(" ")));
    command.addAll(
        App.command(
            "--sample.first-port=" + port,
            "--nuvec.distributed.ring.hosts=127.0.0.1:{%d..%d}".formatted(port + 2, port + 3)));

    try (Child mpirun = Child.start(command, Map.of())) {
      Ring.checkLaunched(mpirun, port, 2);
    }
  }
}
