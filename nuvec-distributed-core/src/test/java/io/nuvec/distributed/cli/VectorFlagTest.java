package io.nuvec.distributed.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VectorFlagTest {
  private static final List<String> COMMAND = List.of("program", "-jar", "app.jar");

  @TempDir Path jdk;

  @ParameterizedTest
  @CsvSource({
    "java, 21.0.4, java.base jdk.incubator.vector, true",
    "java, 26-ea, jdk.incubator.vector java.base, true",
    "java, 17.0.15, java.base jdk.incubator.vector, false",
    "java, 1.8.0_402, '', false",
    "java, 25, java.base, false",
    "jshell, 25, jdk.incubator.vector, false"
  })
  void isAddedOnlyToAJavaThatGainsByIt(String name, String version, String modules, boolean added)
      throws IOException {
    Files.writeString(
        jdk.resolve("release"),
        "JAVA_VERSION=\"%s\"\nMODULES=\"%s\"\n".formatted(version, modules));

    assertThat(VectorFlag.addedTo(COMMAND, program(name)))
        .isEqualTo(added ? List.of("program", VectorFlag.FLAG, "-jar", "app.jar") : COMMAND);
  }

  @Test
  void aJavaThatSaysNothingOfItselfIsLeftAlone() throws IOException {
    assertThat(VectorFlag.addedTo(COMMAND, program("java"))).isEqualTo(COMMAND);
  }

  private Path program(String name) throws IOException {
    return Files.createFile(Files.createDirectory(jdk.resolve("bin")).resolve(name));
  }
}
