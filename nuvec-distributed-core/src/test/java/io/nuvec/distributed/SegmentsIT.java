package io.nuvec.distributed;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Prerequisites;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Memory segments as a call's data, on JDK 25 with the vector kernels. */
class SegmentsIT {
  @Test
  void everyKindIsSummedAndOneThatCannotBeTouchedIsRefused() throws Exception {
    runTrials();
  }

  @Test
  void aMappedFileOfThreeGibibytesIsSummedInPlace(@TempDir Path folder) throws Exception {
    Prerequisites.requireFullRun();
    runTrials(folder.toString());
  }

  private static void runTrials(String... arguments) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Child.java25().toString());
    command.addAll(List.of("-Xmx256m", "--add-modules=jdk.incubator.vector", "-cp"));
    command.add(System.getProperty("java.class.path"));
    command.add("src/test/resources/segments/SegmentTrials.java");
    command.addAll(List.of(arguments));
    try (Child child = Child.start(command, Map.of())) {
      assertThat(child.awaitExit(Duration.ofSeconds(150))).as(child::output).isZero();
    }
  }
}
