package io.nuvec.distributed.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.support.MostlyWaits;
import io.nuvec.distributed.support.Proxy;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Data links that break or fall silent while the heartbeats beside them pass. */
@MostlyWaits
class LinkUpkeepTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(1);

  @RegisterExtension final Trial trial = new Trial();
  private final List<List<HostPort>> hosts = FreePorts.ring(3, 1);
  private Proxy proxy;

  @ParameterizedTest
  @CsvSource({"tcp, idle", "tcp, call", "tcp, side", "shm, idle", "sealed, idle"})
  void aSilentLinkFailsEveryRankAndIsNamed(String link, String state) throws IOException {
    List<Group> groups = form(link);
    List<Group> sides = state.equals("side") ? Ranks.map(groups, Rings::openChild) : List.of();
    List<FutureTask<Throwable>> waits = new ArrayList<>();
    sides.forEach(side -> waits.add(Trial.attempt(Communicator.behind(side)::awaitActivity)));
    proxy.vanish(Purpose.Role.DATA);
    if (state.equals("call")) {
      groups.forEach(group -> waits.add(Trial.attempt(() -> group.allSum(new int[1 << 20]))));
    }

    List<Throwable> causes = new ArrayList<>(Trial.results(waits));
    groups.forEach(group -> causes.add(Trial.awaitDown(group)));
    assertThat(causes)
        .hasOnlyElementsOfType(PeerFailedException.class)
        .allSatisfy(cause -> assertThat(cause).hasMessageContainingAll("rank 0", "rank 1"));
    assertThat(causes)
        .anySatisfy(cause -> assertThat(cause).hasMessageContaining("nothing arrived"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"tcp", "shm"})
  void anIdleLinkThatIsResetTurnsHealthDown(String link) throws IOException {
    List<Group> groups = form(link);
    proxy.reset(Purpose.Role.DATA);

    groups.forEach(
        group ->
            assertThat(Trial.awaitDown(group)).hasMessageContainingAll("lost its link", "rank 1"));
  }

  /**
   * The links then stand in the middle of a message, or are full of bytes that nobody reads yet.
   */
  @Test
  void aRankThatIsLateForLargeCallsIsNoSilence() {
    Ranks.each(
        List.of("tcp", "shm", "sealed"),
        link ->
            Ranks.each(
                trial.form(rings(link), 5),
                group -> {
                  Thread.sleep(group.rank() == 3 ? TIMEOUT.multipliedBy(3).toMillis() : 0);
                  int[] data = new int[3_000_000];
                  Arrays.fill(data, 1);
                  group.allSum(data);
                  assertThat(Arrays.stream(data).allMatch(sum -> sum == 5)).isTrue();
                }));
  }

  @Test
  void aCallingThreadThatIsHeldUpIsNoSilence() {
    List<Group> groups = trial.form(rings("tcp"), 2);
    FutureTask<Throwable> other =
        Trial.attempt(
            () -> groups.get(1).allCombine(TypedBuffer.of(new int[1]), (lower, higher) -> {}));
    groups
        .get(0)
        .allCombine(
            TypedBuffer.of(new int[1]),
            (lower, higher) ->
                Deadline.after(TIMEOUT.multipliedBy(3))
                    .awaitUninterruptibly(new CountDownLatch(1)));

    assertThat(Trial.results(List.of(other))).containsOnlyNulls();
  }

  @Test
  void keepAlivesDoNotCostASlowRankWhatALeaverSent() throws InterruptedException {
    List<Group> groups = trial.form(rings("tcp"), 2);
    int[] sent = IntStream.range(0, 400_000).toArray();
    groups.get(0).send(TypedBuffer.of(sent), 1);
    groups.get(0).close();
    Thread.sleep(TIMEOUT.multipliedBy(2).toMillis());

    int[] received = new int[sent.length];
    groups.get(1).recv(TypedBuffer.of(received), 0);
    assertThat(received).isEqualTo(sent);
  }

  private List<Group> form(String link) throws IOException {
    proxy = trial.own(new Proxy(hosts.get(1).get(0)));
    return trial.form(rings(link), hosts, proxy);
  }

  private static Rings rings(String link) {
    Rings rings = Rings.tcp().timeout(TIMEOUT).sharedMemory(link.equals("shm"));
    return link.equals("sealed") ? rings.key(Trial.KEY, GroupSettings.Encryption.ALL) : rings;
  }
}
