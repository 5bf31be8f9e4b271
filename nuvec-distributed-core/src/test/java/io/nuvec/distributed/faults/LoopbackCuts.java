package io.nuvec.distributed.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.TestBed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Cuts between processes that share this JVM's loopback, and so can all reach a store's server on
 * it. Each listens on an address of its own, and runs under a group id that marks what it dials.
 * Packets are dropped, so neither end is told.
 */
public final class LoopbackCuts implements AutoCloseable {
  private static final int FIRST_GROUP_ID = 60_000;
  private static final int MOST_PROCESSES = 32;
  private static final String MEMBERS = "127.0.1.0/24";

  private final Map<String, Integer> numbers = new HashMap<>();
  private int cuts;

  /** Only in a network namespace of its own, such as {@code scripts/loopback-only} makes. */
  public LoopbackCuts() throws IOException {
    assertThat(networkOf(ProcessHandle.current()))
        .as("the network namespace, whose firewall this changes, is not the parent process's")
        .isNotEqualTo(networkOf(ProcessHandle.current().parent().orElseThrow()));
    String marks =
        IntStream.rangeClosed(FIRST_GROUP_ID, FIRST_GROUP_ID + MOST_PROCESSES)
            .mapToObj(id -> id + " : " + id)
            .collect(Collectors.joining(", "));
    nft(
        "table ip marks { chain out { type filter hook output priority 0; ct state new ct mark set meta skgid map { %s }; }; }"
            .formatted(marks));
  }

  public String addressOf(String id) {
    return "127.0.1." + numberOf(id);
  }

  /** The words to put before the process's command. */
  public List<String> prefixOf(String id) {
    return List.of("setpriv", "--regid=" + groupOf(id), "--clear-groups");
  }

  public void forget(String id) {
    numbers.remove(id);
  }

  public TestBed.Filter cutOff(String id) {
    return drop("ct original ip daddr " + addressOf(id), dials(id, MEMBERS));
  }

  TestBed.Filter cutBetween(String id, String other) {
    return drop(dials(id, addressOf(other)), dials(other, addressOf(id)));
  }

  @Override
  public void close() {
    nft("delete table ip marks");
  }

  private String dials(String id, String addresses) {
    return "ct mark " + groupOf(id) + " ct original ip daddr " + addresses;
  }

  private TestBed.Filter drop(String one, String other) {
    String table = "ip cut" + cuts++;
    nft(
        "table %s { chain in { type filter hook input priority 0; %s drop; %s drop; }; }"
            .formatted(table, one, other));
    return () -> nft("delete table " + table);
  }

  private int groupOf(String id) {
    return FIRST_GROUP_ID + numberOf(id);
  }

  private int numberOf(String id) {
    int free =
        IntStream.rangeClosed(1, MOST_PROCESSES)
            .filter(n -> !numbers.containsValue(n))
            .findFirst()
            .orElseThrow();
    return numbers.computeIfAbsent(id, unused -> free);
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
