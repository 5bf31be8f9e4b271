package io.nuvec.distributed.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A process that a test started. Its output is kept, and closing kills it and its descendants. */
public final class Child implements AutoCloseable {
  private final Process process;
  private final Thread reader;
  private final List<String> lines = new ArrayList<>();
  private boolean ended;
  private int nextUnread;

  private Child(Process process) {
    this.process = process;
    reader = new Thread(this::collectOutput, "child-" + process.pid());
    reader.setDaemon(true);
    reader.start();
  }

  public static Child start(List<String> command, Map<String, String> environment) {
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.environment().putAll(environment);
    try {
      return new Child(builder.start());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The command for this JVM's {@code java}, set to start quickly. */
  public static List<String> java(String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    command.addAll(List.of(arguments));
    return command;
  }

  /** The command that runs a main class on the tests' class path. */
  public static List<String> java(Class<?> main, String... arguments) {
    List<String> command = java("-cp", System.getProperty("java.class.path"), main.getName());
    command.addAll(List.of(arguments));
    return command;
  }

  /** The {@code java} of this JVM if that is version 25 or later, or else of an installed one. */
  public static Path java25() throws IOException {
    if (Runtime.version().feature() >= 25) {
      return Path.of(System.getProperty("java.home"), "bin", "java");
    }
    Path installed = Path.of("/usr/lib/jvm");
    try (Stream<Path> homes =
        Files.isDirectory(installed) ? Files.list(installed) : Stream.empty()) {
      return homes
          .filter(home -> home.getFileName().toString().contains("-25-"))
          .map(home -> home.resolve("bin/java"))
          .filter(Files::isExecutable)
          .findFirst()
          .orElseGet(() -> abort("needs Java 25"));
    }
  }

  public Process process() {
    return process;
  }

  public synchronized String output() {
    return String.join("\n", lines);
  }

  /** The lines so far, without that many of the first. */
  public synchronized List<String> linesFrom(int first) {
    return List.copyOf(lines.subList(first, lines.size()));
  }

  /** The next line that contains the text, after the one that this method last returned. */
  public synchronized String awaitLine(String text, Duration limit) throws InterruptedException {
    long deadline = System.nanoTime() + limit.toNanos();
    while (true) {
      while (nextUnread < lines.size()) {
        String line = lines.get(nextUnread++);
        if (line.contains(text)) {
          return line;
        }
      }
      long left = deadline - System.nanoTime();
      if (ended || left <= 0) {
        return fail("no line with '%s' within %s from %s in:%n%s", text, limit, process, output());
      }
      TimeUnit.NANOSECONDS.timedWait(this, left);
    }
  }

  /** The exit status, with all output read. */
  public int awaitExit(Duration limit) throws InterruptedException {
    boolean exited = process.waitFor(limit.toNanos(), TimeUnit.NANOSECONDS);
    assertThat(exited).as(() -> "exited within " + limit + ":\n" + output()).isTrue();
    reader.join(limit.toMillis());
    return process.exitValue();
  }

  public void writeLine(String line) throws IOException {
    process.getOutputStream().write((line + "\n").getBytes(UTF_8));
    process.getOutputStream().flush();
  }

  /** Sends a signal by name, such as {@code STOP}. */
  public void signal(String name) throws IOException, InterruptedException {
    Prerequisites.requireUnix("signals");
    Process kill = new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()).start();
    assertThat(kill.waitFor()).as("kill -%s", name).isZero();
  }

  @Override
  public void close() {
    List<ProcessHandle> descendants = process.descendants().toList();
    process.toHandle().destroyForcibly();
    descendants.forEach(ProcessHandle::destroyForcibly);
    process.onExit().join();
  }

  private void collectOutput() {
    try (BufferedReader output = process.inputReader(UTF_8)) {
      output.lines().forEach(this::add);
    } catch (IOException | UncheckedIOException e) {
      add("(output lost: " + e + ")");
    }
    synchronized (this) {
      ended = true;
      notifyAll();
    }
  }

  private synchronized void add(String line) {
    lines.add(line);
    notifyAll();
  }
}
