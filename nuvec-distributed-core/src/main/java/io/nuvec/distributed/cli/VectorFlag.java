package io.nuvec.distributed.cli;

import io.nuvec.distributed.internal.engine.Kernels;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The JVM flag that the vector kernels need. A JVM that lacks the module would not start with it.
 */
final class VectorFlag {
  static final String FLAG = "--add-modules=" + Kernels.VECTOR_MODULE;

  private VectorFlag() {}

  /** The command, with the flag if its program is a {@code java} that gains by it. */
  static List<String> addedTo(List<String> command, Path program) {
    List<String> added = new ArrayList<>(command);
    if (suits(program)) {
      added.add(1, FLAG);
    }
    return added;
  }

  /** A JDK describes itself in the file {@code release}, beside its folder {@code bin}. */
  private static boolean suits(Path program) {
    Properties release = new Properties();
    try {
      Path real = program.toRealPath();
      if (!real.endsWith(Path.of("bin", "java"))) {
        return false;
      }
      try (InputStream in = Files.newInputStream(real.resolveSibling("../release"))) {
        release.load(in);
      }
    } catch (IOException notAJdk) {
      return false;
    }
    Matcher version = Pattern.compile("\\d{1,4}").matcher(release.getProperty("JAVA_VERSION", ""));
    return version.find()
        && Integer.parseInt(version.group()) >= Kernels.FIRST_JDK
        && release.getProperty("MODULES", "").contains(Kernels.VECTOR_MODULE);
  }
}
