package io.nuvec.distributed.internal.rendezvous;

import static io.nuvec.distributed.support.Trial.assertSums;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.registry.GroupRegistry;
import io.nuvec.distributed.support.MostlyWaits;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BrokenBarrierException;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A ring whose application passes the addresses around, over real sockets. */
@MostlyWaits
class ExchangeRendezvousTest {
  @RegisterExtension final Trial trial = new Trial();

  private final String[] board = new String[3];
  private final CyclicBarrier allThere = new CyclicBarrier(board.length);
  private final AtomicInteger calls = new AtomicInteger();

  @Test
  void eachRankIsAskedOnceWhileItsPortIsHeld() {
    List<Group> groups =
        Ranks.times(
            3,
            rank ->
                connect(
                    rank,
                    own -> {
                      try {
                        trial.pester(
                            new HostPort("127.0.0.1", Integer.parseInt(own.replaceAll(".*:", ""))));
                      } catch (IOException e) {
                        throw new UncheckedIOException(e);
                      }
                      return allGather(rank, own);
                    }));

    assertSums(groups);
    assertThat(calls).hasValue(3);
    assertThat(groups)
        .allSatisfy(
            group ->
                assertThat(group.members())
                    .map(member -> member.address().orElseThrow())
                    .containsExactly(board));
  }

  @Test
  void nextGenerationAsksAgain() {
    List<GroupRegistry> registries =
        Ranks.times(
            3,
            rank ->
                trial.own(new GroupRegistry(builder(rank, own -> allGather(rank, own)).build())));
    List<Group> first = Ranks.map(registries, GroupRegistry::init);
    first.get(1).close();
    first.forEach(Trial::awaitDown);

    List<Group> second = Ranks.map(registries, GroupRegistry::init);

    assertSums(second);
    assertThat(second).map(Group::generation).containsOnly(2L);
    assertThat(calls).hasValue(6);
  }

  @Test
  void rankThatEndsAfterTheExchangeIsNamedAndTheNextFormingSucceeds() {
    List<Throwable> errors =
        Ranks.thrown(
            List.of(0, 1, 2),
            rank ->
                Distributed.connect(
                    builder(
                            rank,
                            own -> {
                              List<String> all = allGather(rank, own);
                              return rank == 1 ? null : all;
                            })
                        .formTimeout(Duration.ofSeconds(3))
                        .build()));
    assertThat(List.of(errors.get(0), errors.get(2)))
        .allSatisfy(
            error ->
                assertThat(error).hasMessageContaining("could not reach rank 1 at " + board[1]));

    assertSums(Ranks.times(3, rank -> connect(rank, own -> allGather(rank, own))));
  }

  @Test
  void whatTheCallbackThrowsIsTheCauseAndThePortIsFreed() throws IOException {
    IllegalStateException cause = new IllegalStateException("the driver is gone");

    assertThatThrownBy(
            () ->
                connect(
                    0,
                    own -> {
                      board[0] = own;
                      throw cause;
                    }))
        .isInstanceOf(GroupUnavailableException.class)
        .hasMessageContainingAll("address exchange of rank 0", "the driver is gone")
        .cause()
        .isSameAs(cause);
    Trial.listen(new HostPort("127.0.0.1", Integer.parseInt(board[0].replaceAll(".*:", ""))))
        .close();
  }

  @Test
  void callbackThatNeverReturnsIsInterruptedAtTheLimit() {
    GroupConfig config =
        builder(0, own -> allGather(0, own)).formTimeout(Duration.ofMillis(500)).build();

    assertThatThrownBy(() -> Distributed.connect(config))
        .isInstanceOf(GroupUnavailableException.class)
        .hasMessageContainingAll(
            "address exchange of rank 0 did not return within 0.5 s", "all 3 ranks");
    Trial.eventually(allThere::isBroken);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          OWN 127.0.0.1:1              | returned a list of 2, but the size is 3
          OWN null 127.0.0.1:2         | the address of rank 1: it is null
          OWN 127.0.0.1 127.0.0.1:2    | the address of rank 1: '127.0.0.1' has no port
          OWN 0.0.0.0:1 127.0.0.1:2    | cannot be dialled
          127.0.0.1:1 OWN 127.0.0.1:2  | but returned 127.0.0.1:1 for that rank
          OWN 127.0.0.1:1 127.0.0.1:1  | ranks 1 and 2 both advertise 127.0.0.1:1
          """)
  void badListIsRefusedAtOnce(String list, String cause) {
    Function<String, List<String>> exchange =
        own ->
            Stream.of(list.replace("OWN", own).split(" ", -1))
                .map(entry -> entry.equals("null") ? null : entry)
                .toList();

    assertThatThrownBy(() -> connect(0, exchange))
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessageContaining(cause);
  }

  private List<String> allGather(int rank, String own) {
    calls.incrementAndGet();
    board[rank] = own;
    try {
      allThere.await();
    } catch (InterruptedException | BrokenBarrierException e) {
      throw new IllegalStateException(e);
    }
    return List.of(board);
  }

  private Group connect(int rank, Function<String, List<String>> exchange) {
    return trial.own(Distributed.connect(builder(rank, exchange).build()));
  }

  @Test
  void beyondLoopbackItNeedsAKey() {
    GroupConfig config = builder(0, List::of).set("ring.listen", "0.0.0.0").build();

    assertThatThrownBy(() -> Distributed.connect(config))
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessageContainingAll("address exchange needs a key", "openssl rand -hex 32");
  }

  private static GroupConfig.Builder builder(int rank, Function<String, List<String>> exchange) {
    return GroupConfig.builder()
        .addressExchange(exchange)
        .rank(rank)
        .size(3)
        .set("ring.advertise", "127.0.0.1");
  }
}
