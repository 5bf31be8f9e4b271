package io.nuvec.distributed.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Release;
import io.nuvec.distributed.support.StoreServer;
import io.nuvec.distributed.support.TestBed;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionTimeoutException;

/** {@link ElasticWorker} processes that share a store, each known by its member id. */
final class ElasticCluster implements AutoCloseable {
  /** Longer than this is a hang. */
  private static final Duration LIMIT = Duration.ofSeconds(90);

  private final Map<String, String> variables;
  private final LoopbackCuts cuts;
  private final String[] arguments;
  private final Map<String, Child> living = new LinkedHashMap<>();
  private final Map<String, Log> logs = new LinkedHashMap<>();
  private final Map<Long, String> rosters = new HashMap<>();
  private long lastReusableNumber;
  private int started;
  private long generation;

  /** With null for {@code cuts} it needs no root, and no member can be cut off. */
  ElasticCluster(StoreServer store, Duration timeout, LoopbackCuts cuts, String... arguments) {
    this.cuts = cuts;
    this.arguments = arguments;
    variables = new HashMap<>(store.variables());
    variables.put(Setting.ELASTIC_NAME.variable(), ElasticWorker.GROUP);
    variables.put(Setting.KEY.variable(), Trial.KEY);
    variables.put(Setting.TIMEOUT.variable(), timeout.toMillis() + "ms");
    variables.put(Setting.FORM_TIMEOUT.variable(), "120s");
  }

  String start() {
    return start(Map.of());
  }

  String start(Map<Setting, String> settings) {
    return start(settings, Child.java(ElasticWorker.class, arguments));
  }

  /** Starts processes whose store hangs, and waits until they call it. */
  List<String> startWithoutStore(int count) throws IOException, InterruptedException {
    List<String> java = Child.java(ElasticWorker.class, arguments);
    java.add(ElasticWorker.WITHOUT_STORE);
    List<String> ids = Stream.generate(() -> start(Map.of(), java)).limit(count).toList();
    order(ids, "await-store-call");
    return ids;
  }

  /** For the processes that start from now on. */
  void set(Setting setting, String value) {
    variables.put(setting.variable(), value);
  }

  /** Starts a process on the jars of the last release. */
  String startReleased() {
    return start(Map.of(), Release.java(ElasticWorker.class, arguments));
  }

  /** The settings of a member in this JVM. */
  GroupConfig.Builder config() {
    return GroupConfig.builder().readVariables(variables::get).set("ring.advertise", "127.0.0.1");
  }

  String output(String id) {
    return living.get(id).output();
  }

  private String start(Map<Setting, String> settings, List<String> java) {
    String id = "m" + started++;
    Map<String, String> all = new HashMap<>(variables);
    all.put(Setting.ELASTIC_MEMBER_ID.variable(), id);
    all.put(Setting.RING_ADVERTISE.variable(), cuts == null ? "127.0.0.1" : cuts.addressOf(id));
    settings.forEach((setting, value) -> all.put(setting.variable(), value));
    List<String> command = new ArrayList<>(cuts == null ? List.of() : cuts.prefixOf(id));
    command.addAll(java);
    living.put(id, Child.start(command, all));
    logs.put(id, new Log(living.get(id)));
    return id;
  }

  /** Starts or ends members until so many work together, and returns them in rank order. */
  List<String> resize(int size) {
    boolean changes = living.size() != size;
    while (living.size() < size) {
      start();
    }
    living().subList(size, living.size()).forEach(this::kill);
    return rosterOf(awaitWorking(living(), changes ? generation + 1 : generation));
  }

  List<String> living() {
    return List.copyOf(living.keySet());
  }

  /** The last in which members were seen to work. */
  long generation() {
    return generation;
  }

  void kill(String... ids) {
    for (String id : ids) {
      living.get(id).process().toHandle().destroyForcibly();
    }
    for (String id : ids) {
      retire(id);
    }
  }

  /** Ends a member in good order, as an orchestrator does. */
  void terminate(String id) throws IOException, InterruptedException {
    signal(id, "TERM");
    living.get(id).awaitExit(LIMIT);
    retire(id);
  }

  void signal(String id, String name) throws IOException, InterruptedException {
    living.get(id).signal(name);
  }

  TestBed.Filter cutOff(String id) {
    return cuts.cutOff(id);
  }

  TestBed.Filter cutBetween(String id, String other) {
    return cuts.cutBetween(id, other);
  }

  void order(String id, String order) throws IOException {
    living.get(id).writeLine(order);
  }

  /** Returns once each has obeyed. */
  void order(Collection<String> ids, String order) throws IOException, InterruptedException {
    for (String id : ids) {
      order(id, order);
    }
    for (String id : ids) {
      ask(id, "progress");
    }
  }

  /** Gives an order that has an answer. */
  Event ask(String id, String question) throws IOException, InterruptedException {
    order(id, question);
    return await(id, question.toUpperCase(Locale.ROOT));
  }

  /** From now on, two sets of members may get one generation number. */
  void storeForgets() {
    living().forEach(this::checkReports);
    lastReusableNumber = Long.MAX_VALUE;
  }

  /** The store has caught up with the group, so later numbers are unique again. */
  void storeRemembers() {
    if (lastReusableNumber == Long.MAX_VALUE) {
      lastReusableNumber = generation;
    }
  }

  Event await(String id, String kind) throws InterruptedException {
    return Event.decode(living.get(id).awaitLine(Event.marker(kind), LIMIT));
  }

  Event last(String id, String kind) {
    List<Event> all = events(id, kind);
    return all.isEmpty() ? null : all.get(all.size() - 1);
  }

  /** Waits until exactly these work in a new generation, and returns their first calls in it. */
  List<Event> awaitChangeTo(Collection<String> ids) {
    return awaitWorking(ids, generation + 1);
  }

  /** As {@link #awaitChangeTo}, in any generation from that one on. */
  List<Event> awaitWorking(Collection<String> ids, long earliest) {
    List<Event> events = new ArrayList<>();
    awaitThat(
        ids + " work together",
        () -> {
          events.clear();
          ids.forEach(id -> events.add(workingEvent(id)));
          return !events.contains(null)
              && events.stream().map(Event::generation).distinct().count() == 1
              && events.stream().map(Event::text).distinct().count() == 1
              && events.get(0).generation() >= earliest
              && Set.copyOf(rosterOf(events)).equals(Set.copyOf(ids));
        });
    generation = events.get(0).generation();
    return events;
  }

  void awaitThat(String what, Callable<Boolean> condition) {
    try {
      Awaitility.await()
          .atMost(LIMIT)
          .pollInSameThread()
          .dontCatchUncaughtExceptions()
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofMillis(100))
          .until(condition);
    } catch (ConditionTimeoutException e) {
      throw new AssertionError("waited in vain until " + what + ":\n" + tails(), e);
    }
  }

  /** Saves the whole output of every process that was started, one file for each. */
  void saveLogs(Path folder) throws IOException {
    Files.createDirectories(folder);
    for (Map.Entry<String, Log> log : logs.entrySet()) {
      Files.writeString(folder.resolve(log.getKey() + ".log"), log.getValue().process.output());
    }
  }

  static List<String> rosterOf(List<Event> working) {
    return List.of(working.get(0).text().split(","));
  }

  String tails() {
    StringBuilder text = new StringBuilder();
    living.forEach(
        (id, child) -> {
          String output = child.output();
          text.append("--- ").append(id).append('\n');
          text.append(output, Math.max(0, output.length() - 2000), output.length()).append('\n');
        });
    return text.toString();
  }

  @Override
  public void close() {
    // A check that fails must leave no process behind.
    living.values().forEach(Child::close);
    kill(living().toArray(String[]::new));
  }

  /** Null unless the member still works in the generation that it last began. */
  Event workingEvent(String id) {
    Event working = last(id, "WORKING");
    Event down = last(id, "DOWN");
    return working == null || (down != null && down.generation() >= working.generation())
        ? null
        : working;
  }

  /** Also of a process that has ended. */
  List<Event> events(String id, String kind) {
    return logs.get(id).events().stream().filter(event -> event.kind().equals(kind)).toList();
  }

  private void retire(String id) {
    living.remove(id).close();
    if (cuts != null) {
      cuts.forget(id);
    }
    checkReports(id);
  }

  private void checkReports(String id) {
    assertThat(logs.get(id).process.output()).doesNotContain(Event.marker("WRONG"), "met an error");
    List<Event> working = events(id, "WORKING");
    assertThat(working).extracting(Event::generation).isSorted().doesNotHaveDuplicates();
    for (Event event : working) {
      if (event.generation() > lastReusableNumber) {
        assertThat(event.text())
            .as("the roster of generation %s", event.generation())
            .isEqualTo(rosters.computeIfAbsent(event.generation(), number -> event.text()));
      }
    }
  }

  /** Decodes each line of a process once. */
  private static final class Log {
    final Child process;
    private final List<Event> events = new ArrayList<>();
    private int linesRead;

    Log(Child process) {
      this.process = process;
    }

    List<Event> events() {
      List<String> lines = process.linesFrom(linesRead);
      linesRead += lines.size();
      lines.stream().filter(line -> line.startsWith("@")).map(Event::decode).forEach(events::add);
      return events;
    }
  }
}
