package io.nuvec.distributed.djl;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.support.DocumentedCode;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DjlPageTest {
  @Test
  void theExamplesCompile(@TempDir Path classes) throws Exception {
    DocumentedCode.compile("docs/djl.md", classes);
    DocumentedCode.compile("examples/djl-fixed-group.md", classes);

    assertThat(classes.resolve("Fit.class")).exists();
    assertThat(classes.resolve("ReplicatedFit.class")).exists();
  }
}
