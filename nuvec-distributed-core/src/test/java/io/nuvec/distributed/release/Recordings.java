package io.nuvec.distributed.release;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** What the release sent. Wire version 1 is frozen, so where a build differs, mend the build. */
public final class Recordings {
  private static final Path FOLDER = Path.of("src/test/resources/wire-version-1");

  private Recordings() {}

  public static void assertMatches(String fileName, List<String> sent) throws IOException {
    List<String> recorded = Files.readAllLines(FOLDER.resolve(fileName));
    for (int i = 0; i < Math.min(sent.size(), recorded.size()); i++) {
      assertThat(sent.get(i)).as("%s:%d", fileName, i + 1).isEqualTo(recorded.get(i));
    }
    assertThat(sent).as(fileName).hasSameSizeAs(recorded);
  }
}
