package io.nuvec.distributed.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.TestBed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Cuts between processes that share this JVM's loopback, and so can all reach a store's server on
 * it. Each listens on an address of its own, and runs under a group id that marks what it dials.
 * Packets are dropped, so neither end is told. Several can be in use at once.
 */
public final class LoopbackCuts implements AutoCloseable {
  private static final int FIRST_GROUP_ID = 60_000;
  private static final int MOST_PROCESSES = 250;
  private static final String MEMBERS = "127.0.1.0/24";

  private static final AtomicInteger tableCount = new AtomicInteger();

  /** A number goes to the back when it is freed, so that its address rests for long. */
  private static final Queue<Integer> freeNumbers =
      new ConcurrentLinkedQueue<>(IntStream.rangeClosed(1, MOST_PROCESSES).boxed().toList());

  private final Map<String, Integer> numbers = new HashMap<>();
  private final List<String> tables = new ArrayList<>();

  /** Only in a network namespace of its own, such as {@code scripts/loopback-only} makes. */
  public LoopbackCuts() throws IOException {
    assertThat(networkOf(ProcessHandle.current()))
        .as("the network namespace, whose firewall this changes, is not the parent process's")
        .isNotEqualTo(networkOf(ProcessHandle.current().parent().orElseThrow()));
    String marks =
        IntStream.rangeClosed(FIRST_GROUP_ID, FIRST_GROUP_ID + MOST_PROCESSES)
            .mapToObj(id -> id + " : " + id)
            .collect(Collectors.joining(", "));
    addTable("output", "ct state new ct mark set meta skgid map { " + marks + " };");
  }

  public String addressOf(String id) {
    return "127.0.1." + numberOf(id);
  }

  /** The words to put before the process's command. They also make it obey a file's modes. */
  public List<String> prefixOf(String id) {
    return List.of(
        "setpriv",
        "--regid=" + groupOf(id),
        "--clear-groups",
        "--bounding-set=-dac_override",
        "--inh-caps=-dac_override");
  }

  public void forget(String id) {
    freeNumbers.add(numbers.remove(id));
  }

  public TestBed.Filter cutOff(String id) {
    return drop("ct original ip daddr " + addressOf(id), dials(id, MEMBERS));
  }

  TestBed.Filter cutBetween(String id, String other) {
    return drop(dials(id, addressOf(other)), dials(other, addressOf(id)));
  }

  /** Of those that other members send to it. */
  TestBed.Filter dropPacketsLargerThan(String id, int bytes) {
    String large = " meta length > " + bytes;
    return drop(
        "ip daddr " + addressOf(id) + large, dials(id, MEMBERS) + " ct direction reply" + large);
  }

  /** It keeps the connections that it has, and can still dial. */
  TestBed.Filter dropNewConnections(String id) {
    return drop("ip daddr " + addressOf(id) + " tcp flags & (syn | ack) == syn");
  }

  @Override
  public void close() {
    List.copyOf(tables).forEach(this::delete);
  }

  private String dials(String id, String addresses) {
    return "ct mark " + groupOf(id) + " ct original ip daddr " + addresses;
  }

  private TestBed.Filter drop(String... matches) {
    return addTable("input", String.join(" drop; ", matches) + " drop;");
  }

  private TestBed.Filter addTable(String hook, String rules) {
    String table = "ip cuts" + tableCount.incrementAndGet();
    nft(
        "table %s { chain rules { type filter hook %s priority 0; %s }; }"
            .formatted(table, hook, rules));
    tables.add(table);
    return () -> delete(table);
  }

  private void delete(String table) {
    tables.remove(table);
    nft("delete table " + table);
  }

  private int groupOf(String id) {
    return FIRST_GROUP_ID + numberOf(id);
  }

  private int numberOf(String id) {
    return numbers.computeIfAbsent(id, unused -> freeNumbers.remove());
  }

  private static Path networkOf(ProcessHandle process) throws IOException {
    return Files.readSymbolicLink(Path.of("/proc/" + process.pid() + "/ns/net"));
  }

  private static void nft(String script) {
    try (Child nft = Child.start(List.of("nft", script), Map.of())) {
      assertThat(nft.awaitExit(Duration.ofSeconds(30))).as(nft::output).isZero();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new AssertionError("interrupted", e);
    }
  }
}
