package io.nuvec.distributed.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The jars of the last release, for tests that run it beside this code. Only under CI. */
public final class Release {
  public static final String VERSION = "0.2.0";

  private static Path folder;

  private Release() {}

  /** One of {@code core.jar}, {@code cli.jar}, {@code starter.jar} and {@code sample-app.jar}. */
  public static synchronized Path jar(String name) {
    if (folder == null) {
      // For a guest that can build nothing.
      String given = System.getenv("NUVEC_RELEASE");
      folder = given != null ? Path.of(given) : build();
    }
    return folder.resolve(name);
  }

  /** The tests' class path, with the released core and starter in place of this build's. */
  public static String classPath() {
    Stream<String> released = Stream.of(jar("core.jar"), jar("starter.jar")).map(Path::toString);
    Stream<String> rest =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> !isProduct(Path.of(entry).getFileName().toString()));
    return Stream.concat(released, rest).collect(Collectors.joining(File.pathSeparator));
  }

  /** As {@link Child#java(Class, String...)}, on the release. The class may use only its API. */
  public static List<String> java(Class<?> main, String... arguments) {
    List<String> command = Child.java("-cp", classPath(), main.getName());
    command.addAll(List.of(arguments));
    return command;
  }

  private static boolean isProduct(String name) {
    return name.equals("classes")
        || (name.startsWith("nuvec-distributed-") && !name.endsWith("-tests.jar"));
  }

  private static Path build() {
    Prerequisites.requireCi("the release, built from git");
    try {
      Process script = new ProcessBuilder("../scripts/build-commit").start();
      String built = new String(script.getInputStream().readAllBytes(), UTF_8).strip();
      String errors = new String(script.getErrorStream().readAllBytes(), UTF_8);
      assertThat(script.waitFor()).as(errors).isZero();
      return Path.of(built);
    } catch (IOException | InterruptedException e) {
      throw new AssertionError("the release could not be built", e);
    }
  }
}
