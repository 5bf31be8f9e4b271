package io.nuvec.distributed.state;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.faults.LoopbackCuts;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.state.SoakWorker.Report;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.SharedFolder;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * {@link SoakWorker} processes in an elastic group. Some share one folder, and the rest another.
 */
final class SoakCluster implements AutoCloseable {
  /** Longer than this is a hang. */
  private static final Duration LIMIT = Duration.ofSeconds(60);

  final LoopbackCuts cuts = new LoopbackCuts();

  /** What the members that have ended reported. */
  final List<Report> reports = new ArrayList<>();

  private final SharedFolder store = SharedFolder.start();
  private final Duration timeout;
  private final SortedMap<String, Child> living = new TreeMap<>();
  private final Map<String, Path> folders = new HashMap<>();

  SoakCluster(Duration timeout) throws IOException {
    this.timeout = timeout;
  }

  /** Starts a member, each of whose loads pauses for that long. */
  String start(Duration pause) {
    String id = "m" + folders.size();
    folders.put(id, store.path().resolveSibling("checkpoints-" + folders.size() % 2));
    Map<String, String> variables = new HashMap<>(store.variables());
    variables.put(Setting.KEY.variable(), Trial.KEY);
    variables.put(Setting.TIMEOUT.variable(), timeout.toMillis() + "ms");
    variables.put(Setting.FORM_TIMEOUT.variable(), "120s");
    variables.put(Setting.ELASTIC_NAME.variable(), "training");
    variables.put(Setting.ELASTIC_JOIN_DELAY.variable(), "0");
    variables.put(Setting.ELASTIC_MEMBER_ID.variable(), id);
    variables.put(Setting.RING_ADVERTISE.variable(), cuts.addressOf(id));
    List<String> command = new ArrayList<>(cuts.prefixOf(id));
    command.addAll(
        Child.java(SoakWorker.class, folders.get(id).toString(), Long.toString(pause.toMillis())));
    living.put(id, Child.start(command, variables));
    return id;
  }

  List<String> living() {
    return List.copyOf(living.keySet());
  }

  void signal(String id, String name) throws IOException, InterruptedException {
    living.get(id).signal(name);
  }

  void kill(List<String> ids) {
    ids.forEach(id -> assertThat(living.get(id).process().isAlive()).as(this::tails).isTrue());
    ids.forEach(id -> living.get(id).process().toHandle().destroyForcibly());
    ids.forEach(this::retire);
  }

  void awaitLoading(String id) throws InterruptedException {
    living.get(id).awaitLine(SoakWorker.LOADING, LIMIT);
  }

  /** Returns a member at a moment when it has a checkpoint half written. */
  String awaitWriter() {
    long deadline = System.nanoTime() + LIMIT.toNanos();
    while (System.nanoTime() < deadline) {
      for (String id : living.keySet()) {
        if (isWriting(living.get(id).process().pid())) {
          return id;
        }
      }
      LockSupport.parkNanos(500_000);
    }
    throw new AssertionError("no checkpoint was written:\n" + tails());
  }

  /** The step of the furthest checkpoint in a living member's folder. */
  long storedStep() {
    return living.keySet().stream()
        .map(folders::get)
        .flatMap(folder -> new CheckpointFolder(folder).list().stream())
        .mapToLong(file -> file.position().step())
        .max()
        .orElse(0);
  }

  /** Waits until exactly these take steps together, and returns the first report of one there. */
  Report awaitWorking(List<String> ids) throws IOException, InterruptedException {
    long deadline = System.nanoTime() + LIMIT.toNanos();
    while (System.nanoTime() < deadline) {
      List<Report> now = new ArrayList<>();
      for (String id : ids) {
        now.add(ask(id));
      }
      long generation = now.get(0).generation();
      String members = String.join(",", ids);
      if (now.stream().allMatch(r -> r.generation() == generation && r.members().equals(members))) {
        return reportsOf(ids.get(0))
            .filter(r -> r.generation() == generation)
            .findFirst()
            .orElseThrow();
      }
      Thread.sleep(20);
    }
    throw new AssertionError(ids + " did not work together:\n" + tails());
  }

  /** Waits for the member's next step. */
  Report ask(String id) throws IOException, InterruptedException {
    living.get(id).writeLine("report");
    try {
      return Report.decode(living.get(id).awaitLine(Report.MARKER + "asked", LIMIT));
    } catch (AssertionError e) {
      throw new AssertionError(id + " takes no steps:\n" + tails());
    }
  }

  /** Lets all run to that step and exit. */
  void finishAt(long step) throws IOException, InterruptedException {
    for (Child child : living.values()) {
      child.writeLine(Long.toString(step));
    }
    for (String id : living()) {
      assertThat(living.get(id).awaitExit(LIMIT)).as(this::tails).isZero();
      assertThat(reportsOf(id).filter(report -> report.kind().equals("end")))
          .extracting(Report::step)
          .containsExactly(step);
      retire(id);
    }
  }

  String tails() {
    StringBuilder text = new StringBuilder();
    living.forEach(
        (id, child) -> {
          List<String> lines = child.output().lines().filter(l -> !l.contains("asked")).toList();
          text.append("--- ").append(id).append('\n');
          lines.stream()
              .skip(Math.max(0, lines.size() - 25))
              .forEach(l -> text.append(l).append('\n'));
        });
    return text.toString();
  }

  @Override
  public void close() {
    living.values().forEach(Child::close);
    cuts.close();
    store.close();
  }

  private Stream<Report> reportsOf(String id) {
    return living
        .get(id)
        .output()
        .lines()
        .filter(l -> l.contains(Report.MARKER))
        .map(Report::decode);
  }

  private void retire(String id) {
    living.get(id).close();
    reportsOf(id).forEach(reports::add);
    assertThat(living.remove(id).output()).doesNotContain("Passing over", "Could not write");
    cuts.forget(id);
  }

  private static boolean isWriting(long pid) {
    try (Stream<Path> open = Files.list(Path.of("/proc/" + pid + "/fd"))) {
      for (Path descriptor : open.toList()) {
        if (Files.readSymbolicLink(descriptor).toString().endsWith(".partial")) {
          return true;
        }
      }
      return false;
    } catch (IOException | UncheckedIOException closedMeanwhile) {
      return false;
    }
  }
}
