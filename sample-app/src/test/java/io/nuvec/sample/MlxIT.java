package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Mlx;
import io.nuvec.distributed.support.Prerequisites;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

class MlxIT {
  @Test
  void anMlxRankTrainsBetweenTwoJavaRanksAndItsSuccessorResyncs(@TempDir Path directory)
      throws Exception {
    List<String> script = Mlx.python("train_with_mlx.py");
    try (Ring ring = new Ring(3)) {
      Path hostfile = directory.resolve("hosts.json");
      Files.writeString(
          hostfile,
          JsonMapper.shared().writeValueAsString(ring.addresses().stream().map(List::of).toList()));
      Map<String, String> place = Map.of("MLX_RANK", "1", "MLX_HOSTFILE", hostfile.toString());
      ring.start(0, "--nuvec.distributed.startup=background");
      ring.start(2, "--nuvec.distributed.startup=background");
      // MLX gives up on a neighbour after 15 s.
      ring.process(0).awaitLine("Started SampleApplication", App.PATIENCE);
      ring.process(2).awaitLine("Started SampleApplication", App.PATIENCE);

      for (String progress : List.of("step 50 of 300", "resuming from step 300")) {
        try (Child python = Child.start(script, place)) {
          App.awaitReferenceScore(python);
          App.awaitReferenceScore(ring.process(0));
          App.awaitReferenceScore(ring.process(2));
          assertThat(python.awaitExit(App.PATIENCE)).isZero();
          assertThat(python.output()).contains(progress);
        }
        Ring.awaitStatus(ring.app(0), 503);
        Ring.awaitStatus(ring.app(2), 503);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void mlxLaunchStartsTheJar(int ranks) throws Exception {
    Prerequisites.requireFullRunIf(ranks == 1);
    Prerequisites.requireCi("time, since mlx.launch keeps a core busy");
    int firstPort = Ring.freePortsInARow(2 * ranks);
    List<String> command = Mlx.launch("-n", "" + ranks, "--starting-port", "" + firstPort, "--");
    List<String> app = App.command("--sample.first-port=" + (firstPort + ranks));
    // mlx.launch would take a path for a Python script.
    Path java = Path.of(app.set(0, "java"));
    command.addAll(app);
    String path = java.getParent() + File.pathSeparator + System.getenv("PATH");

    try (Child launcher = Child.start(command, Map.of("PATH", path))) {
      Ring.checkLaunched(launcher, firstPort + ranks, ranks);
    }
  }
}
