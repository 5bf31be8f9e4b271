package io.nuvec.distributed.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A network stack, host name, {@code /run} and {@code /dev/shm} of their own.
 *
 * <p>They have no name on the machine, and live as long as a shell that waits for the end of its
 * input. So they go, with every process in them, even if this JVM is killed.
 */
final class Namespace implements AutoCloseable {
  private static final Duration LIMIT = Duration.ofSeconds(30);
  private static final String KEEPER =
      """
      trap '' INT TERM HUP
      hostname "$0"
      ip link set lo up
      mount -t tmpfs tmpfs /run
      mount -t tmpfs tmpfs /dev/shm
      echo 'hosts: files' >/run/nsswitch.conf
      mount --bind /run/nsswitch.conf /etc/nsswitch.conf
      echo ready
      read -r nothing || true
      for process in /proc/[0-9]*; do
        if [ $process != /proc/$$ ] && [ $process/ns/net -ef /proc/$$/ns/net ]; then
          kill -KILL ${process#/proc/} || true
        fi
      done
      """;

  private final Child keeper;

  Namespace(String hostName) {
    keeper =
        Child.start(
            List.of("unshare", "--net", "--mount", "--uts", "sh", "-ec", KEEPER, hostName),
            Map.of());
    try {
      keeper.awaitLine("ready", LIMIT);
    } catch (InterruptedException e) {
      keeper.close();
      throw interrupted(e);
    }
  }

  /** What {@code ip link} takes after {@code netns}. */
  long id() {
    return keeper.process().pid();
  }

  /** The words that run a command in here, in this folder and with no process in between. */
  List<String> prefix() {
    String folder = System.getProperty("user.dir");
    return List.of(
        "nsenter", "--target=" + id(), "--net", "--mount", "--uts", "env", "--chdir=" + folder);
  }

  Child start(List<String> command, Map<String, String> environment) {
    List<String> words = new ArrayList<>(prefix());
    words.addAll(command);
    return Child.start(words, environment);
  }

  /** Runs a shell script, which must succeed, and returns its output. */
  String run(String script) {
    try (Child shell = start(List.of("sh", "-ec", script), Map.of())) {
      assertThat(shell.awaitExit(LIMIT)).as(() -> script + "\n" + shell.output()).isZero();
      return shell.output();
    } catch (InterruptedException e) {
      throw interrupted(e);
    }
  }

  @Override
  public void close() {
    try {
      keeper.process().getOutputStream().close();
    } catch (IOException e) {
      keeper.close();
    }
    keeper.process().onExit().join();
  }

  private static AssertionError interrupted(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new AssertionError("interrupted", cause);
  }
}
