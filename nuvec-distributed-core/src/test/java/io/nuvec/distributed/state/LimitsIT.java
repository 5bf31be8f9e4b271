package io.nuvec.distributed.state;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.testing.LocalRanks;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** State past 2 GiB, and a disk that is really full. Each runs in a process of its own. */
@Timeout(180)
class LimitsIT {
  private static final Duration LIMIT = Duration.ofSeconds(170);

  @TempDir Path folder;

  @Test
  void stateOver2GibHealsInLittleMemoryAndResumes() throws Exception {
    Prerequisites.requireFullRun();
    List<String> command = Child.java(Large.class, folder.toString());
    // Room for two copies, with 32 MiB to spare on the heap and about as much off it.
    command.addAll(1, List.of("-Xmx32m", "-XX:MaxDirectMemorySize=4130m"));

    assertThat(outputOf(command))
        .contains("to step 1, from step 0: 2147484448 bytes", "at step 3: 2147484448 bytes");
  }

  @Test
  void aFullDiskCostsNeitherTheStepsNorTheEarlierCheckpoint() throws Exception {
    Prerequisites.requireCi("root, to mount a small disk");
    String mount = "mount -t tmpfs -o size=1m tmpfs \"$0\"; exec \"$@\"";
    List<String> command =
        new ArrayList<>(List.of("unshare", "--mount", "sh", "-ec", mount, folder.toString()));
    command.addAll(Child.java(FullDisk.class, folder.toString()));

    assertThat(outputOf(command))
        .containsOnlyOnce("Could not write the checkpoint")
        .contains("No space left on device");
  }

  private static String outputOf(List<String> command) throws InterruptedException {
    try (Child child = Child.start(command, Map.of("LC_ALL", "C"))) {
      assertThat(child.awaitExit(LIMIT)).as(child::output).isZero();
      return child.output();
    }
  }

  public static final class Large {
    private static final long COUNT = (1L << 28) + 100;

    public static void main(String[] arguments) {
      TypedBuffer buffer = TypedBuffer.allocate(DType.INT64, COUNT);
      ReplicatedState source = ReplicatedState.builder().add("w", buffer).build();
      source.run(Distributed.single(), 1, counting(buffer));
      LocalRanks.of(2)
          .within(LIMIT)
          .run(
              group -> {
                TypedBuffer own =
                    group.rank() == 0 ? TypedBuffer.allocate(DType.INT64, COUNT) : buffer;
                ReplicatedState state =
                    group.rank() == 0 ? ReplicatedState.builder().add("w", own).build() : source;
                state.run(group, 2, counting(own));
                assertThat(own.getLong(COUNT - 1)).isEqualTo(2);
              });

      // A checkpoint's snapshot takes the place of the second copy.
      for (int start = 0; start < 2; start++) {
        buffer.setLong(COUNT - 1, 0);
        ReplicatedState.builder()
            .add("w", buffer)
            .checkpoint(Path.of(arguments[0]), 10)
            .build()
            .run(Distributed.single(), 3, counting(buffer));
        assertThat(buffer.getLong(COUNT - 1)).isEqualTo(3);
      }
    }

    private static StepFunction counting(TypedBuffer buffer) {
      return step -> () -> buffer.setLong(COUNT - 1, buffer.getLong(COUNT - 1) + 1);
    }

    private Large() {}
  }

  public static final class FullDisk {
    public static void main(String[] arguments) {
      Path folder = Path.of(arguments[0]);
      // One checkpoint of 800 kB fits, and a second does not.
      Supplier<Model> model = () -> new Model(100_000, builder -> builder.checkpoint(folder, 5));
      assertThat(model.get().runAlone(5).runAlone(20).state.step()).isEqualTo(20);

      assertThat(folder.toFile().list())
          .singleElement()
          .asString()
          .startsWith("step-000000000005-");
      assertThat(model.get().runAlone(5).computed).isEmpty();
    }

    private FullDisk() {}
  }
}
