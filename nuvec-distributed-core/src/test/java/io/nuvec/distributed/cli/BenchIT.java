package io.nuvec.distributed.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Mlx;
import io.nuvec.distributed.support.Prerequisites;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

class BenchIT {
  @Test
  void threeRanksCheckEveryOperationAndPrintJson() throws Exception {
    String options =
        "bench --json --heap --time 0 --warm-up 0 --samples 2 --buffers 3 --sizes 8,100K"
            + " --types float32,bfloat16,bool --operations"
            + " all-reduce,all-gather,sum-scatter,broadcast,send-recv,fused,unfused";
    List<String> command = CliJar.command("launch", "-n", "3", "--no-prefix", "--");
    command.addAll(CliJar.command(options.split(" ")));

    try (Child launch = Child.start(command, Map.of())) {
      assertThat(launch.awaitExit(CliJar.LIMIT)).as(launch::output).isZero();
      String json = launch.awaitLine("\"rows\"", CliJar.LIMIT);
      assertThat(numbers(json, "ranks")).containsExactly(3.0);
      assertThat(numbers(json, "wrong")).hasSize(7 * 3 * 2).containsOnly(0.0);
      assertThat(numbers(json, "medianMicros")).allMatch(micros -> micros > 0);
    }
  }

  @Test
  void comparePeersRunsEachPeer(@TempDir Path out) throws Exception {
    Prerequisites.requireFullRun();
    Mlx.require();
    String options = "tcp mlx socket --runs 1 --sizes 1K --time 0 --warm-up 0 --mpi default";
    List<String> command = new ArrayList<>(List.of("../scripts/compare-peers"));
    command.addAll(List.of(options.split(" ")));
    command.addAll(List.of("--jar", CliJar.path(), "--out", out.toString()));

    try (Child script = Child.start(command, Map.of())) {
      assertThat(script.awaitExit(Duration.ofMinutes(2))).as(script::output).isZero();
    }

    assertThat(numbers(Files.readString(out.resolve("results.json")), "ratio"))
        .hasSize(3)
        .allMatch(ratio -> ratio > 0);
    assertThat(out.resolve("results.svg"))
        .content()
        .contains("against the best MPI", "against MLX");
  }

  /** The values of all properties with this name, but for their repeats by the machine's state. */
  private static List<Double> numbers(String json, String name) {
    List<Double> values = new ArrayList<>();
    try (JsonParser parser = new JsonFactory().createParser(ObjectReadContext.empty(), json)) {
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        String path = parser.streamReadContext().pathAsPointer().toString();
        if (token.isNumeric() && path.endsWith("/" + name) && !path.contains("/byState/")) {
          values.add(parser.getDoubleValue());
        }
      }
    }
    return values;
  }
}
