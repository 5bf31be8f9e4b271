package io.nuvec.example.jlama;

import io.nuvec.distributed.support.Child;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** One use of the example's {@code run}. The lines are those of its output and its errors. */
record Run(int status, List<String> lines) {
  static final String PROMPT = "Once upon a time";

  static Run of(int ranks, Path model, String... options) throws InterruptedException {
    List<String> command = new ArrayList<>(List.of("./run", "" + ranks, model.toString(), PROMPT));
    command.addAll(List.of(options));
    try (Child child = Child.start(command, Map.of("JAVA_HOME", System.getProperty("java.home")))) {
      int status = child.awaitExit(Duration.ofMinutes(5));
      // Each JVM warns that the Vector API is incubating.
      return new Run(
          status, child.linesFrom(0).stream().filter(line -> !line.startsWith("WARNING")).toList());
    }
  }
}
