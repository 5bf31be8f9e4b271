package io.nuvec.distributed.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A process and all that it starts, as one process group.
 *
 * <p>Java can neither signal a group nor act after SIGKILL, so each tree has a keeper: a shell that
 * passes on the signals written to its input, and ends the group when that input closes, which it
 * does however this JVM ends.
 */
final class ProcessTree {
  private static final String KEEPER =
      """
      trap '' INT TERM HUP
      group=$1 tenths=$2 told=
      while read -r signal; do
        kill -s "$signal" -- "-$group" || kill -s "$signal" "$group"
        [ "$signal" != TERM ] || told=yes
      done
      [ "$told" ] || kill -s TERM -- "-$group"
      while kill -s 0 -- "-$group"; do
        [ $((tenths -= 1)) -ge 0 ] || { kill -s KILL -- "-$group"; break; }
        sleep 0.1
      done
      """;

  private static final List<String> NEW_SESSION = newSessionPrefix();

  private final Process root;
  private final Process keeper;

  /** Descendants seen while stopping, for those that have left the group. */
  private final Set<ProcessHandle> seen = new HashSet<>();

  private ProcessTree(Process root, Process keeper) {
    this.root = root;
    this.keeper = keeper;
  }

  static ProcessTree start(ProcessBuilder command, Duration grace) throws IOException {
    Process root = startInNewSession(command);
    try {
      root.getOutputStream().close();
      String tenths = Long.toString(grace.toMillis() / 100);
      ProcessBuilder keeper =
          new ProcessBuilder("/bin/sh", "-c", KEEPER, "keeper", Long.toString(root.pid()), tenths)
              .redirectOutput(Redirect.DISCARD)
              .redirectError(Redirect.DISCARD);
      return new ProcessTree(root, startInNewSession(keeper));
    } catch (IOException e) {
      root.destroyForcibly();
      throw e;
    }
  }

  /** The executable file of this name, as a shell would look for it. */
  static Optional<Path> find(String program) {
    Stream<Path> candidates =
        program.contains(File.separator)
            ? Stream.of(Path.of(program))
            : Pattern.compile(File.pathSeparator)
                .splitAsStream(System.getenv().getOrDefault("PATH", "/usr/bin:/bin"))
                .map(folder -> Path.of(folder, program));
    return candidates
        .filter(path -> Files.isRegularFile(path) && Files.isExecutable(path))
        .findFirst();
  }

  Process root() {
    return root;
  }

  /** Sends a signal, named as for kill, to the whole group, unless its root has ended. */
  void signal(String name) {
    if (!root.isAlive()) {
      return;
    }
    root.descendants().forEach(seen::add);
    try {
      OutputStream orders = keeper.getOutputStream();
      orders.write((name + "\n").getBytes(US_ASCII));
      orders.flush();
    } catch (IOException keeperGone) {
      root.toHandle().destroyForcibly();
    }
  }

  /** Has whatever is left of the group ended: by SIGTERM, and after the grace period by SIGKILL. */
  void release() {
    try {
      keeper.getOutputStream().close();
    } catch (IOException keeperGone) {
      root.toHandle().destroyForcibly();
    }
  }

  void awaitGone() {
    keeper.onExit().join();
    root.toHandle().destroyForcibly();
    seen.forEach(ProcessHandle::destroyForcibly);
  }

  private static Process startInNewSession(ProcessBuilder command) throws IOException {
    return command
        .command(Stream.concat(NEW_SESSION.stream(), command.command().stream()).toList())
        .start();
  }

  /**
   * Each of these replaces itself with the command, so the process id stays. macOS has only Perl.
   */
  private static List<String> newSessionPrefix() {
    if (find("setsid").isPresent()) {
      return List.of("setsid", "--");
    }
    return find("perl").isPresent()
        ? List.of("perl", "-MPOSIX", "-e", "setsid; exec {$ARGV[0]} @ARGV or exit 127", "--")
        : List.of();
  }
}
