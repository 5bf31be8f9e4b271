package io.nuvec.distributed.djl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.nuvec.distributed.support.DocumentedCode;
import io.nuvec.distributed.testing.LocalRanks;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("loopback-only")
class DjlPageIT {
  @RegisterExtension static final RankProcesses ranks = new RankProcesses();

  @ParameterizedTest
  @CsvSource({"docs/djl.md, ReplicatedFit", "examples/djl-fixed-group.md, Fit"})
  void eachExampleLearnsItsSlopeOnTwoRanks(String page, String example, @TempDir Path classes)
      throws Exception {
    String checkpoints = classes.resolve("checkpoints").toString();
    DocumentedCode.compile(page, classes);
    URL[] classPath = {classes.toUri().toURL()};
    List<Map<String, String>> settings = LocalRanks.of(2).properties();
    for (int rank = 0; rank < 2; rank++) {
      Map<String, String> own = settings.get(rank);
      ranks.start(rank, () -> run(example, classPath, own, checkpoints));
    }

    for (int rank = 0; rank < 2; rank++) {
      ranks.awaitLine(rank, "rank " + rank + " of 2 joined");
    }
    String line = ranks.awaitLine(0, "slope ");
    assertThat(ranks.awaitLine(1, "slope ")).isEqualTo(line);
    assertThat(Float.parseFloat(line.replace("slope ", ""))).isCloseTo(0.5f, within(0.01f));
    ranks.result(0);
    ranks.result(1);
  }

  private static Object run(
      String example, URL[] classPath, Map<String, String> settings, String... arguments)
      throws Exception {
    settings.forEach(System::setProperty);
    try (URLClassLoader loader = new URLClassLoader(classPath)) {
      return loader
          .loadClass(example)
          .getMethod("main", String[].class)
          .invoke(null, (Object) arguments);
    } finally {
      settings.keySet().forEach(System::clearProperty);
    }
  }
}
