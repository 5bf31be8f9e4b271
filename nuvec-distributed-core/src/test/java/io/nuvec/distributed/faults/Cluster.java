package io.nuvec.distributed.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Host;
import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A ring of {@link Worker} processes. The setters change this instance, and return it. */
final class Cluster implements AutoCloseable {
  /** Longer than this is a hang. */
  private static final Duration LIMIT = Duration.ofSeconds(30);

  /** Where a rank listens on a host of its own. */
  static final int PORT = 24000;

  /** Goes first on the workers' class path, to see what another build makes of a test. */
  private static final String OTHER_BUILD = System.getProperty("nuvec.workers.classpath");

  private final List<HostPort> addresses;
  private final Child[] children;
  private final List<Map<String, String>> settings = new ArrayList<>();

  private IntFunction<List<String>> wrapper = rank -> List.of();
  private List<Host> hosts = List.of();

  Cluster(int size, boolean sharedMemory) {
    this(FreePorts.ring(size, 1).stream().map(own -> own.get(0)).toList(), sharedMemory);
  }

  Cluster(List<HostPort> addresses, boolean sharedMemory) {
    this.addresses = addresses;
    children = new Child[addresses.size()];
    for (int rank : ranks()) {
      settings.add(new HashMap<>());
      set(rank, Setting.RANK, rank).route(rank, rank, addresses.get(rank));
    }
    set(Setting.SHARED_MEMORY, sharedMemory);
  }

  /** One rank on each host, listed by the host's name. */
  static Cluster on(List<Host> hosts) {
    return on(hosts, hosts.stream().map(host -> host.at(PORT)).toList());
  }

  /** Each rank on its host, with this list of addresses. */
  static Cluster on(List<Host> hosts, List<HostPort> addresses) {
    Cluster cluster = new Cluster(addresses, /* sharedMemory= */ false);
    cluster.hosts = hosts;
    return cluster.wrap(rank -> hosts.get(rank).prefix());
  }

  Cluster set(Setting setting, Object value) {
    ranks().forEach(rank -> set(rank, setting, value));
    return this;
  }

  Cluster set(int rank, Setting setting, Object value) {
    return variable(rank, setting.variable(), value.toString());
  }

  Cluster unset(Setting setting) {
    settings.forEach(variables -> variables.remove(setting.variable()));
    return this;
  }

  Cluster variable(int rank, String name, String value) {
    settings.get(rank).put(name, value);
    return this;
  }

  Cluster jvmOptions(int rank, String options) {
    return variable(rank, "JAVA_TOOL_OPTIONS", options);
  }

  /** Takes the list away, and leaves the ranks only the address of rank 0. */
  Cluster withCoordinator() {
    settings.forEach(variables -> variables.remove(Setting.RING_HOSTS.variable()));
    return set(Setting.RING_COORDINATOR, address(0)).set(Setting.SIZE, children.length);
  }

  /** Gives one rank another address for one peer. */
  Cluster route(int rank, int peer, HostPort address) {
    List<HostPort> seen = new ArrayList<>(addresses);
    seen.set(peer, address);
    return set(
        rank,
        Setting.RING_HOSTS,
        seen.stream().map(HostPort::toString).collect(Collectors.joining(",")));
  }

  /** One direct link that cannot come up leaves all ranks with their neighbours alone. */
  Cluster neighboursOnly() {
    return route(0, 2, new HostPort("127.0.0.1", 0));
  }

  /** The words to put before each rank's command. */
  Cluster wrap(IntFunction<List<String>> words) {
    wrapper = words;
    return this;
  }

  List<Integer> ranks() {
    return IntStream.range(0, children.length).boxed().toList();
  }

  List<Integer> except(Integer... victims) {
    return ranks().stream().filter(rank -> !List.of(victims).contains(rank)).toList();
  }

  HostPort address(int rank) {
    return addresses.get(rank);
  }

  Host host(int rank) {
    return hosts.get(rank);
  }

  Child child(int rank) {
    return children[rank];
  }

  /** Starts every rank, and returns their events of coming up. */
  List<Event> form() {
    return start().await("UP", ranks());
  }

  /** Every rank comes up without one failed forming, and its calls give the right results. */
  void awaitWorkingAtFirstAttempt() {
    await("UP", ranks());
    assertThat(workBriefly()).as(this::tails).isOne();
    ranks()
        .forEach(rank -> assertThat(child(rank).output()).doesNotContain(Event.marker("REFUSED")));
  }

  Cluster start() {
    ranks().forEach(this::start);
    return this;
  }

  /** Starts one rank, and returns the error that its forming ends with. */
  String refusalOf(int rank) {
    start(rank);
    String error = await("REFUSED", rank).text();
    kill(rank);
    return error;
  }

  void awaitLog(int rank, String text) throws InterruptedException {
    children[rank].awaitLine(text, LIMIT);
  }

  void start(int rank) {
    start(rank, Worker.class);
  }

  /** Starts another program with the rank's host and settings. */
  Child start(int rank, Class<?> main, String... arguments) {
    String classPath = System.getProperty("java.class.path");
    if (OTHER_BUILD != null) {
      classPath = OTHER_BUILD + File.pathSeparator + classPath;
    }
    List<String> command = new ArrayList<>(wrapper.apply(rank));
    command.addAll(Child.java("-cp", classPath, main.getName()));
    command.addAll(List.of(arguments));
    children[rank] = Child.start(command, settings.get(rank));
    return children[rank];
  }

  /** Returns the time just before the signal. */
  long kill(int rank) {
    long before = System.currentTimeMillis();
    children[rank].process().toHandle().destroyForcibly();
    close(children[rank]);
    return before;
  }

  /** Returns the time just before the signal. */
  long signal(int rank, String name) throws IOException, InterruptedException {
    long before = System.currentTimeMillis();
    children[rank].signal(name);
    return before;
  }

  void order(String order, List<Integer> ranks) {
    try {
      for (int rank : ranks) {
        children[rank].writeLine(order);
      }
    } catch (IOException e) {
      throw new AssertionError("a rank has ended:\n" + tails(), e);
    }
  }

  /** Has all ranks make checked calls from now on, and returns their one generation. */
  long work() {
    order("work", ranks());
    return generationOf(await("WORKING", ranks()));
  }

  /** As {@link #work}, but the ranks stop after a few calls. They must have been idle. */
  long workBriefly() {
    order("work-briefly", ranks());
    return generationOf(await("WORKING", ranks()));
  }

  /** Has all ranks make one checked sum, and returns their one generation. */
  long sum(int bytes) {
    order("sum " + bytes, ranks());
    return generationOf(await("PASSED", ranks()));
  }

  List<Event> await(String kind, List<Integer> ranks) {
    return ranks.stream().map(rank -> await(kind, rank)).toList();
  }

  Event await(String kind, int rank) {
    try {
      return Event.decode(children[rank].awaitLine(Event.marker(kind), LIMIT));
    } catch (AssertionError | InterruptedException e) {
      throw new AssertionError("rank " + rank + " did not report " + kind + ":\n" + tails(), e);
    }
  }

  /** Every other rank must go down, and name one of the victims. */
  List<Event> awaitBlameOn(Integer... victims) {
    List<Event> events = await("DOWN", except(victims));
    assertThat(events).allMatch(event -> List.of(victims).contains(event.blamed()));
    return events;
  }

  /** The rank exits right after a call, which all others must then finish. */
  void exitAfterCall(int rank) throws InterruptedException {
    order("exit", List.of(rank));
    long last = await("LAST", rank).finished() + 1;
    assertThat(children[rank].awaitExit(LIMIT)).as(this::tails).isZero();
    assertThat(awaitBlameOn(rank))
        .allMatch(event -> event.finished() >= last, "finished call " + last)
        .allMatch(event -> event.text().contains("left the group"));
  }

  static long generationOf(List<Event> events) {
    long generation = events.get(0).generation();
    assertThat(events).extracting(Event::generation).containsOnly(generation);
    return generation;
  }

  /** Prints how long after the start the last event came, and checks that against the limit. */
  static void assertWithin(String trial, long start, List<Event> events, Duration limit) {
    long took = events.stream().mapToLong(Event::millis).max().orElseThrow() - start;
    System.out.println("timed: " + trial + ": " + took + " ms");
    assertThat(took).as("%s: %s", trial, events).isLessThanOrEqualTo(limit.toMillis());
  }

  @Override
  public void close() {
    List<Child> started = Arrays.stream(children).filter(Objects::nonNull).toList();
    started.forEach(Child::close);
    started.forEach(Cluster::close);
  }

  private static void close(Child child) {
    child.close();
    assertThat(child.output()).doesNotContain(Event.marker("WRONG"));
  }

  private String tails() {
    StringBuilder text = new StringBuilder();
    for (int rank : ranks()) {
      String output = children[rank] == null ? "" : children[rank].output();
      text.append("--- rank ").append(rank).append('\n');
      text.append(output, Math.max(0, output.length() - 1500), output.length()).append('\n');
    }
    return text.toString();
  }
}
