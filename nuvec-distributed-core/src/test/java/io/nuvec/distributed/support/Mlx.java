package io.nuvec.distributed.support;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * Real MLX, in the Python that {@code MLX_PYTHON} names or else in {@code python3}. Where it is
 * absent each method skips the test, or under CI fails it.
 */
public final class Mlx {
  private static final String PYTHON = System.getenv().getOrDefault("MLX_PYTHON", "python3");
  private static final Optional<Path> INTERPRETER = findInterpreter();

  private Mlx() {}

  public static void require() {
    Prerequisites.require(
        INTERPRETER.isPresent(),
        PYTHON + " cannot import MLX and NumPy. Set MLX_PYTHON to a Python that can.");
  }

  /** The command that runs MLX's Python, unbuffered. */
  public static List<String> python(String... arguments) {
    require();
    return command(List.of(INTERPRETER.orElseThrow().toString(), "-u"), arguments);
  }

  /** The command that runs {@code mlx.launch}. */
  public static List<String> launch(String... arguments) {
    require();
    Path launcher = INTERPRETER.orElseThrow().resolveSibling("mlx.launch");
    Prerequisites.require(Files.isExecutable(launcher), launcher + " is missing");
    return command(List.of(launcher.toString()), arguments);
  }

  private static List<String> command(List<String> program, String... arguments) {
    List<String> command = new ArrayList<>(program);
    command.addAll(List.of(arguments));
    return command;
  }

  private static Optional<Path> findInterpreter() {
    try {
      Process probe =
          new ProcessBuilder(PYTHON, "-c", "import mlx.core, numpy, sys; print(sys.executable)")
              .redirectError(Redirect.DISCARD)
              .start();
      if (!probe.waitFor(1, TimeUnit.MINUTES)) {
        probe.destroyForcibly();
        return Optional.empty();
      }
      return probe.exitValue() == 0
          ? Optional.of(Path.of(probe.inputReader().readLine()))
          : Optional.empty();
    } catch (IOException e) {
      return Optional.empty();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }
}
