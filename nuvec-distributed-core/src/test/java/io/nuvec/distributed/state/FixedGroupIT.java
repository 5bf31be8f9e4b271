package io.nuvec.distributed.state;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.testing.LocalRanks;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class FixedGroupIT {
  private static final Duration LIMIT = Duration.ofSeconds(60);
  private static final int STEPS = 30;

  /** Rank 0 dies on the way, and rank 2 in the last step. */
  @Test
  void ranksThatRestartEndAsIfUndisturbed() throws Exception {
    Prerequisites.requireCi("many JVMs");
    List<Map<String, String>> ranks = LocalRanks.of(3).properties();
    int[] diesAt = {10, -1, STEPS - 1};

    List<String> outputs =
        Ranks.times(
            3,
            rank -> {
              String first = run(ranks.get(rank), diesAt[rank]);
              return diesAt[rank] < 0 ? first : run(ranks.get(rank), -1);
            });

    assertThat(outputs)
        .allSatisfy(output -> assertThat(output).contains("bits " + Model.at(STEPS).bits()));
    assertThat(outputs.get(0)).containsPattern("Healed from rank [12] to step 10,");
  }

  private static String run(Map<String, String> properties, int diesAt)
      throws InterruptedException {
    List<String> command = Child.java(Rank.class, Integer.toString(diesAt));
    properties.forEach((name, value) -> command.add(1, "-D" + name + "=" + value));
    try (Child child = Child.start(command, Map.of())) {
      assertThat(child.awaitExit(LIMIT)).as(child::output).isZero();
      return child.output();
    }
  }

  /** Halts at the step that its argument names, or else as soon as it is done. */
  public static final class Rank {
    public static void main(String[] arguments) {
      Model model = new Model();
      model.beforeStep =
          step -> {
            step.group().barrier();
            if (step.number() == Integer.parseInt(arguments[0])) {
              Runtime.getRuntime().halt(0);
            }
          };
      Group group = Distributed.connect(GroupConfig.fromEnvironment());
      System.out.println("bits " + model.run(group, STEPS).bits());
      Runtime.getRuntime().halt(0);
    }

    private Rank() {}
  }
}
