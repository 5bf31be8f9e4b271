package io.nuvec.distributed.cli;

import static io.nuvec.distributed.cli.CliJar.LIMIT;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Prerequisites;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LaunchIT {
  /** Leaves a grandchild whose parent is gone, which no walk of descendants would find. */
  private static final String LEAVE_ORPHAN = "(sleep 300 & echo pid $!); echo pid $$;";

  @BeforeAll
  static void requireCi() {
    Prerequisites.requireCi("many JVMs");
  }

  @Test
  void givesEachRankItsVariablesAndPrefixesWholeLines() throws Exception {
    String script =
        """
        echo rank $MLX_RANK$NUVEC_DISTRIBUTED_RANK "$0" >&2; echo file $MLX_HOSTFILE
        tr -d '\\n' < $MLX_HOSTFILE; echo
        i=0; while [ $((i += 1)) -le 500 ]; do printf 'half '; echo $MLX_RANK; done; printf last
        """;
    try (Child launch =
        CliJar.start(
            Map.of("NUVEC_DISTRIBUTED_RANK", "7"),
            "launch",
            "-n",
            "2",
            "--connections",
            "2",
            "--",
            "sh",
            "-c",
            script,
            "@x --help")) {
      assertThat(launch.awaitExit(LIMIT)).isZero();

      List<String> lines = launch.output().lines().toList();
      assertThat(lines)
          .contains("[0] rank 0 @x --help", "[1] rank 1 @x --help", "[0] last", "[1] last");
      assertThat(lines).filteredOn(line -> line.matches("\\[(.)] half \\1")).hasSize(1000);
      assertThat(lines).anyMatch(line -> line.matches("\\[1] (\\W+127.0.0.1:\\d+){4}\"]]"));
      assertThat(Path.of(launch.awaitLine("[0] file ", LIMIT).substring(9))).doesNotExist();
    }
  }

  @Test
  void failingRankStopsTheRestAndGivesItsStatus() throws Exception {
    String script = LEAVE_ORPHAN + "if [ $MLX_RANK = 0 ]; then read s; exit $s; fi; sleep 300";
    try (Child launch = launch(script, "--grace", "1")) {
      awaitPids(launch, 4);
      launch.writeLine("42");

      assertThat(launch.awaitExit(LIMIT)).isEqualTo(42);
      assertThat(launch.output()).contains("launch: rank 0 exited with status 42");
      assertNothingIsLeft(launch);
    }
  }

  @Test
  void keepGoingLetsTheRestFinish() throws Exception {
    try (Child launch =
        launch(
            "[ $MLX_RANK = 1 ] && exit 3; sleep 1.5; echo done", "--keep-going", "--no-prefix")) {
      assertThat(launch.awaitExit(LIMIT)).isEqualTo(3);
      assertThat(launch.output().lines()).contains("done");
    }
  }

  @Test
  void passesOnSignalsAndKillsWhatIgnoresThem() throws Exception {
    String script =
        "trap 'echo got USR1' USR1; trap 'echo got TERM' TERM; echo pid $$;"
            + " while :; do sleep 1 & wait; done";
    try (Child launch = launch(script, "--grace", "2")) {
      awaitPids(launch, 2);
      launch.signal("USR1");
      launch.awaitLine("got USR1", LIMIT);
      launch.signal("TERM");

      assertThat(launch.awaitExit(LIMIT)).isEqualTo(143);
      assertThat(launch.output()).contains("[0] got TERM", "[1] got TERM", "killing the ranks");
      assertNothingIsLeft(launch);
    }
  }

  @Test
  void leavesNothingEvenIfItIsKilled() throws Exception {
    try (Child launch =
        launch("trap '' TERM;" + LEAVE_ORPHAN + "rm -f $MLX_HOSTFILE; sleep 300", "--grace", "0")) {
      awaitPids(launch, 4);
      launch.signal("KILL");

      assertThat(launch.awaitExit(LIMIT)).isEqualTo(137);
      assertNothingIsLeft(launch);
    }
  }

  @Test
  void showsAProgressBarAtOnceAndNeverInAnotherRanksLine(@TempDir Path folder) throws Exception {
    String script =
        """
        if [ $MLX_RANK = 0 ]; then printf '\\r10%%\\r50%%'; read s; echo; printf 'end\\r\\n'
        else until [ -e "$0" ]; do sleep 0.1; done; echo other; fi
        """;
    Path go = folder.resolve("go");
    Path output = folder.resolve("output");
    Process launch =
        new ProcessBuilder(
                CliJar.command("launch", "-n", "2", "--", "sh", "-c", script, go.toString()))
            .redirectOutput(output.toFile())
            .start();
    try {
      await().atMost(LIMIT).until(() -> Files.readString(output).endsWith("[0] 50%"));
      Files.createFile(go);
      await().atMost(LIMIT).until(() -> Files.readString(output).endsWith("other\n"));
      launch.getOutputStream().close();

      assertThat(launch.waitFor(LIMIT.toSeconds(), SECONDS)).isTrue();
      assertThat(Files.readString(output))
          .isEqualTo("[0] \r[0] 10%\r[0] 50%\n[1] other\n[0] end\r\n");
    } finally {
      launch.destroyForcibly();
    }
  }

  @Test
  void endsTheRanksWhenNobodyReadsTheOutput() throws Exception {
    List<String> command =
        new ArrayList<>(List.of("sh", "-c", "(\"$@\"; echo status $? >&2) | head -2", "sh"));
    command.addAll(
        CliJar.command(
            "launch",
            "-n",
            "2",
            "--",
            "sh",
            "-c",
            "echo pid $$ >&2; while :; do echo more; sleep 0.1; done"));
    try (Child pipeline = Child.start(command, Map.of())) {
      assertThat(pipeline.awaitExit(LIMIT)).isZero();

      assertThat(pipeline.output()).contains("can no longer be written", "status 141");
      assertNothingIsLeft(pipeline);
    }
  }

  @Test
  void refusesWhatCannotRun() throws Exception {
    try (Child absent = CliJar.start(Map.of(), "launch", "-n", "2", "no-such-program");
        Child none = CliJar.start(Map.of(), "launch", "-n", "0", "true")) {
      assertThat(absent.awaitExit(LIMIT)).isEqualTo(127);
      assertThat(absent.output()).contains("cannot run 'no-such-program'");
      assertThat(none.awaitExit(LIMIT)).isEqualTo(2);
      assertThat(none.output()).contains("-n is 0. Give a number from 1 to 1024.");
    }
  }

  private static Child launch(String script, String... options) {
    List<String> command = CliJar.command("launch", "-n", "2");
    command.addAll(List.of(options));
    command.addAll(List.of("--", "sh", "-c", script));
    return Child.start(command, Map.of());
  }

  private static void awaitPids(Child launch, int count) throws InterruptedException {
    for (int i = 0; i < count; i++) {
      launch.awaitLine("] pid ", LIMIT);
    }
  }

  private static void assertNothingIsLeft(Child launch) {
    List<Long> pids = new ArrayList<>();
    Pattern.compile("pid (\\d+)")
        .matcher(launch.output())
        .results()
        .forEach(match -> pids.add(Long.valueOf(match.group(1))));
    assertThat(pids).isNotEmpty();
    await().atMost(LIMIT).untilAsserted(() -> assertThat(pids).noneMatch(LaunchIT::isRunning));
  }

  /** A dead orphan that nothing has reaped yet still has its id, but no command. */
  private static boolean isRunning(long pid) {
    return ProcessHandle.of(pid).flatMap(process -> process.info().command()).isPresent();
  }
}
