package io.nuvec.distributed.internal.rendezvous;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.config.GroupSettings.Encryption;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.support.MostlyWaits;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Rings that must not form, and what their ranks say. */
class RefusalTest {
  private static final String OTHER_KEY = "another key altogether";

  @RegisterExtension final Trial trial = new Trial();

  @Test
  @MostlyWaits
  void differingSettingsAreNamedWithBothSides() {
    Map<List<Rings>, List<String>> cases =
        Map.of(
            List.of(Rings.tcp().groupId("v1"), Rings.tcp().groupId("v2")),
            List.of("nuvec.distributed.group-id", "'v1' on rank 0", "'v2' on rank 1"),
            List.of(keyed(Trial.KEY), Rings.tcp()),
            List.of("nuvec.distributed.key", " set on rank 0", "not set on rank 1"),
            List.of(keyed(Trial.KEY), Rings.tcp().key(Trial.KEY, Encryption.NONE)),
            List.of("nuvec.distributed.encrypt", "all on rank 0", "none on rank 1"));
    Ranks.each(
        List.copyOf(cases.keySet()), pair -> assertRefused(failuresOf(pair), cases.get(pair)));
  }

  @Test
  @MostlyWaits
  void differingHostsAreNamedWithBothSides() {
    // The wider rank cannot get as far as greeting, and gives the reason once its time is up.
    Rings rings = Rings.tcp().formTimeout(Duration.ofSeconds(2));
    List<List<HostPort>> wide = FreePorts.ring(2, 2);
    List<List<HostPort>> narrow = wide.stream().map(own -> own.subList(0, 1)).toList();
    List<List<HostPort>> three = FreePorts.ring(3, 1);
    Map<List<List<List<HostPort>>>, List<String>> cases =
        Map.of(
            List.of(narrow, wide),
            List.of("the number of addresses", "1 on rank 0", "2 on rank 1"),
            List.of(three, three.subList(0, 2)),
            List.of("the number of ranks", "3 on rank 0", "2 on rank 1"));
    Ranks.each(
        List.copyOf(cases.keySet()),
        views ->
            assertRefused(
                Ranks.thrown(List.of(0, 1), rank -> rings.join(rank, views.get(rank), 0)),
                cases.get(views)));
  }

  @Test
  void aWrongKeyIsReportedOnEveryRankAndNeverShown() {
    List<Rings> ranks = List.of(keyed(Trial.KEY), keyed(Trial.KEY), keyed(OTHER_KEY));
    List<Throwable> failures = new ArrayList<>();
    String log =
        Trial.logOf(
            () -> {
              failures.addAll(failuresOf(ranks));
              failures.forEach(failure -> failure.printStackTrace(System.err));
            });

    assertRefused(failures, List.of("rank 2", "do not have the same key", "NUVEC_DISTRIBUTED_KEY"));
    assertThat(log).contains("turned a rank away");
    assertThat(log + ranks.get(0).settings()).doesNotContain(Trial.KEY, OTHER_KEY);
  }

  @Test
  void aPortInUse() throws IOException {
    List<List<HostPort>> hosts = FreePorts.ring(2, 2);
    HostPort taken = hosts.get(0).get(1);
    trial.own(Trial.listen(taken));
    Rings rings = Rings.tcp().formTimeout(Duration.ofMillis(500));

    assertRefused(
        List.of(catchThrowable(() -> rings.join(0, hosts, 0))),
        List.of("rank 0 cannot listen on " + taken, "Stop the process that holds the port"));
    Trial.listen(hosts.get(0).get(0)).close();
  }

  @Test
  @MostlyWaits
  void aPeerThatNeverComesIsNamedOnEveryRank() throws IOException {
    List<List<HostPort>> hosts = FreePorts.ring(4, 1);
    // The ranks nearest the gap give up first.
    Map<Integer, Integer> millis = Map.of(1, 1200, 0, 1500, 3, 1800);

    List<Throwable> failures =
        Ranks.thrown(
            List.of(0, 1, 3),
            rank ->
                Rings.tcp().formTimeout(Duration.ofMillis(millis.get(rank))).join(rank, hosts, 0));

    for (Throwable failure : failures) {
      assertThat(failure)
          .isInstanceOf(GroupUnavailableException.class)
          .hasMessageContainingAll(
              "rank 2 at " + hosts.get(2).get(0), "within 1.", "Start rank 2", "form-timeout");
    }
    for (List<HostPort> own : hosts) {
      Trial.listen(own.get(0)).close();
    }
  }

  @Test
  @MostlyWaits
  void anotherJobsRankAtAPeersAddress() {
    List<List<HostPort>> theirs = FreePorts.ring(2, 1);
    List<Group> otherJob = trial.form(Rings.tcp(), theirs);
    List<List<HostPort>> ours = List.of(FreePorts.ring(1, 1).get(0), theirs.get(1));

    assertThat(
            catchThrowable(() -> Rings.tcp().formTimeout(Duration.ofSeconds(3)).join(0, ours, 0)))
        .hasMessageContainingAll("another group answers there", theirs.get(1).get(0).toString())
        .hasMessageNotContaining("Start rank");
    Trial.assertSums(otherJob);
  }

  @Test
  void anInterruptEndsForming() throws IOException {
    List<List<HostPort>> hosts = FreePorts.ring(2, 1);
    Thread.currentThread().interrupt();
    Throwable thrown = catchThrowable(() -> Rings.tcp().join(0, hosts, 0));

    assertThat(Thread.interrupted()).isTrue();
    assertThat(thrown).isInstanceOf(GroupClosedException.class);
    Trial.listen(hosts.get(0).get(0)).close();
  }

  private static Rings keyed(String key) {
    return Rings.tcp().key(key, Encryption.ALL);
  }

  private static List<Throwable> failuresOf(List<Rings> ranks) {
    List<List<HostPort>> hosts = FreePorts.ring(ranks.size(), 1);
    return Ranks.times(
        ranks.size(), rank -> catchThrowable(() -> ranks.get(rank).join(rank, hosts, 0)));
  }

  private static void assertRefused(List<Throwable> failures, List<String> texts) {
    for (Throwable failure : failures) {
      assertThat(failure)
          .isInstanceOf(DistributedConfigurationException.class)
          .hasMessageContainingAll(texts.toArray(String[]::new));
    }
  }
}
