package io.nuvec.distributed.internal.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.AddressParser;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.net.ListedHosts.Verdict;
import io.nuvec.distributed.support.Trial;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ListedHostsTest {
  private static final InetAddress OLD = AddressParser.literal("198.51.100.71").orElseThrow();
  private static final InetAddress NEW = AddressParser.literal("198.51.100.72").orElseThrow();

  private final Map<String, CompletableFuture<List<InetAddress>>> answers =
      new ConcurrentHashMap<>();
  private final List<String> asked = new CopyOnWriteArrayList<>();

  @AfterEach
  void endLookUps() {
    answers.values().forEach(answer -> answer.complete(List.of()));
  }

  @Test
  void literalsAreSettledAtOnce() {
    ListedHosts hosts = listOf("0.0.0.0", OLD.getHostAddress());

    assertThat(ask(hosts, OLD)).isEqualTo(Verdict.LISTED);
    assertThat(ask(hosts, InetAddress.getLoopbackAddress())).isEqualTo(Verdict.LISTED);
    assertThat(ask(hosts, NEW)).isEqualTo(Verdict.UNLISTED);
  }

  @Test
  void aHostThatMovesIsAdmittedOnlyAtItsNewAddress() {
    ListedHosts hosts = listOf("pod", "0.0.0.0");
    answers.put("pod", CompletableFuture.completedFuture(List.of(OLD)));
    Trial.eventually(() -> ask(hosts, OLD) == Verdict.LISTED);

    answers.put("pod", CompletableFuture.completedFuture(List.of(NEW)));

    Trial.eventually(() -> ask(hosts, NEW) == Verdict.LISTED);
    Trial.eventually(() -> ask(hosts, OLD) == Verdict.UNLISTED_FOR_NOW);
  }

  @Test
  void aNameServerThatHangsHoldsUpNobodyElseAndIsAskedOnce() {
    ListedHosts hosts = listOf("0.0.0.0", "slow", "pod");
    answers.put("slow", new CompletableFuture<>());
    answers.put("pod", CompletableFuture.completedFuture(List.of(OLD)));

    Trial.eventually(() -> ask(hosts, OLD) == Verdict.LISTED && asked.contains("slow"));
    assertThat(ask(hosts, NEW)).isEqualTo(Verdict.PENDING);
    assertThat(asked).containsOnlyOnce("slow");
  }

  @Test
  void onlySoManyRefusalsAreLoggedAndEachOnce() {
    RefusalLog refusals = new RefusalLog();

    String log =
        Trial.logOf(
            () -> IntStream.range(0, 1000).forEach(i -> refusals.add("stranger " + i / 2 + "!")));

    assertThat(log)
        .containsOnlyOnce("stranger 0!")
        .contains("stranger 99! Further")
        .doesNotContain("stranger 100!");
  }

  private static Verdict ask(ListedHosts hosts, InetAddress address) {
    return hosts.verdictOn(address, 0, System.nanoTime(), () -> {});
  }

  private ListedHosts listOf(String... hosts) {
    RingLayout layout =
        new RingLayout(0, Stream.of(hosts).map(host -> List.of(new HostPort(host, 1))).toList());
    return new ListedHosts(
        layout,
        name -> {
          asked.add(name);
          return answers.get(name).join();
        });
  }
}
