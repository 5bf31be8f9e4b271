package io.nuvec.distributed.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The files that hold what ranks must send. {@code -Dnuvec.record=true} writes them anew. */
public final class Recordings {
  private static final Path FOLDER = Path.of("src/test/resources/wire");

  private Recordings() {}

  public static void assertMatches(String fileName, List<String> sent) throws IOException {
    if (Boolean.getBoolean("nuvec.record")) {
      Files.write(FOLDER.resolve(fileName), sent);
      abort("recorded " + fileName + ", and compared nothing");
    }
    List<String> recorded = Files.readAllLines(FOLDER.resolve(fileName));
    for (int i = 0; i < Math.min(sent.size(), recorded.size()); i++) {
      assertThat(sent.get(i)).as("%s:%d", fileName, i + 1).isEqualTo(recorded.get(i));
    }
    assertThat(sent).as(fileName).hasSameSizeAs(recorded);
  }
}
