package io.nuvec.distributed.internal.config;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.support.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The largest files that are allowed, with as many values as fit, must not exhaust a small heap.
 */
class SmallHeapTest {
  private static final List<String> SHAPES =
      List.of(
          "[|1,|]",
          "{hosts:[|1,|]}",
          "[[|1,|]]",
          "[[|[1],|]]",
          "[[|{a:1},|]]",
          "[[|1,\n|]]",
          "|a\n|");

  @Test
  void eachIsRefusedWithItsCause(@TempDir Path folder) throws Exception {
    List<String> command =
        Child.java(
            "-Xmx64m",
            "-cp",
            System.getProperty("java.class.path"),
            getClass().getName(),
            folder.toString());
    try (Child reader = Child.start(command, Map.of())) {
      assertThat(reader.awaitExit(Duration.ofSeconds(90))).as(reader::output).isZero();

      assertThat(reader.output().lines().filter(line -> line.startsWith("refused")))
          .hasSize(SHAPES.size())
          .allMatch(line -> line.contains("limit of 1024") || line.contains("the limit is 16"));
    }
  }

  public static void main(String[] arguments) throws IOException {
    for (String shape : SHAPES) {
      String[] parts = shape.split("\\|", -1);
      String text =
          parts[0] + parts[1].repeat((Limits.FILE_BYTES - 16) / parts[1].length()) + parts[2];
      Path file = Files.writeString(Path.of(arguments[0], "hosts"), text);
      try {
        Layouts.of(GroupConfig.builder().rank(0).ringHostfile(file));
      } catch (DistributedConfigurationException e) {
        System.out.println("refused: " + e.getMessage());
      }
    }
  }
}
