package io.nuvec.distributed.spring;

import static io.nuvec.distributed.support.PairOfRanks.PATIENCE;
import static io.nuvec.distributed.support.PairOfRanks.assertSumTogether;
import static io.nuvec.distributed.support.PairOfRanks.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.registry.GroupRegistry;
import io.nuvec.distributed.support.PairOfRanks;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.event.EventListener;

class NuvecDistributedAutoConfigurationTest {
  @AutoClose private final PairOfRanks pair = new PairOfRanks();

  private final ApplicationContextRunner alone =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(NuvecDistributedAutoConfiguration.class));
  private final ApplicationContextRunner rankZero =
      alone.withPropertyValues(
          "nuvec.distributed.rank=0", "nuvec.distributed.ring.hosts=" + pair.hosts());

  @Test
  void withNothingSetTheBeanIsAGroupOfOne() {
    alone.run(
        context -> {
          assertThat(context).hasSingleBean(GroupRegistry.class);
          assertThat(PairOfRanks.sum(context.getBean(Group.class))).isOne();
        });
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ring.hosts=127.0.0.1:1,127.0.0.1:2",
        "ring.hosts[0][0]=127.0.0.1:1",
        "elastic.store=jdbc",
        "elastic.store=kubernetes",
        "key=${NO_SUCH_KEY}"
      })
  void standaloneIsAGroupOfOneWhateverElseIsSet(String other) {
    alone
        .withPropertyValues(
            "nuvec.distributed.standalone=true",
            "nuvec.distributed.startup=background",
            "nuvec.distributed." + other)
        .run(context -> assertThat(PairOfRanks.sum(context.getBean(Group.class))).isOne());
  }

  @Test
  void itCanBeTurnedOff() {
    rankZero
        .withPropertyValues("nuvec.distributed.enabled=false")
        .run(c -> assertThat(c).doesNotHaveBean(Group.class).doesNotHaveBean(GroupRegistry.class));
  }

  @Test
  void theApplicationsOwnGroupWins() {
    Group own = Distributed.single();
    rankZero
        .withBean(Group.class, () -> own)
        .run(context -> assertThat(context).getBean(Group.class).isSameAs(own));
  }

  @Test
  void aLazyContextStillJoinsAsItStarts() {
    CompletableFuture<Group> peer = pair.startPeer();
    rankZero
        .withInitializer(
            c -> c.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor()))
        .run(
            context -> {
              Group joined = peer.join();
              assertSumTogether(context.getBean(Group.class), joined);
            });
  }

  @Test
  void inTheBackgroundItStartsDownAndJoinsLater() {
    rankZero
        .withPropertyValues("nuvec.distributed.startup=background")
        .run(
            context -> {
              Group group = context.getBean(Group.class);
              assertThatThrownBy(group::barrier).isInstanceOf(GroupUnavailableException.class);

              Group peer = pair.startPeer().join();
              assertSumTogether(group.current(PATIENCE), peer);
            });
  }

  @Test
  void withoutReformTheRegistrysInitBringsTheBeanBack() {
    CompletableFuture<Group> first = pair.startPeer();
    rankZero
        .withPropertyValues("nuvec.distributed.reform.enabled=false")
        .run(
            context -> {
              Group group = context.getBean(Group.class);
              first.join().close();
              soon().until(() -> !group.health().isUp());
              CompletableFuture<Group> second = pair.startPeer();
              assertThatThrownBy(() -> group.current(Duration.ofMillis(300)))
                  .isInstanceOf(GroupUnavailableException.class);

              context.getBean(GroupRegistry.class).init();
              assertSumTogether(group, second.join());
            });
  }

  @Test
  void eventsComeInOrderAndAListenerMayResync() {
    Resync resync = new Resync();
    CompletableFuture<Group> first = pair.startPeer();
    rankZero
        .withBean(Resync.class, () -> resync)
        .run(
            context -> {
              assertThat(PairOfRanks.sum(first.join())).isEqualTo(3);
              first.join().close();
              Group second = pair.startPeer().join();
              assertThat(PairOfRanks.sum(second)).isEqualTo(3);
              soon().until(() -> resync.seen.size() == 3);
            });

    assertThat(resync.seen)
        .containsExactly("1 summed 3", "1 PeerFailedException", "2 summed 3", "2 closed");
  }

  @Test
  void closingTheContextWakesABlockedCall() {
    CompletableFuture<Group> peer = pair.startPeer();
    rankZero.run(
        context -> {
          Group group = context.getBean(Group.class);
          peer.join();
          CompletableFuture<Integer> blocked = PairOfRanks.blockedSum(group);

          context.close();

          assertThatThrownBy(blocked::join).hasCauseInstanceOf(GroupClosedException.class);
          assertThat(pair.rankZeroListens()).isFalse();
        });
  }

  @Test
  void aContextThatStopsAndStartsKeepsItsGroup() {
    alone.run(
        context -> {
          context.stop();
          context.start();
          assertThat(context.getBean(Group.class).health().isUp()).isTrue();
        });
  }

  @Test
  void closingTheBeanEndsItForGood() {
    alone.run(
        context -> {
          context.getBean(Group.class).close();
          assertThatThrownBy(context.getBean(GroupRegistry.class)::init)
              .isInstanceOf(GroupClosedException.class);
          assertThatThrownBy(() -> context.getBean(Group.class).current(PATIENCE))
              .isInstanceOf(GroupClosedException.class);
        });
  }

  @ParameterizedTest
  @CsvSource({
    "timeout=0, wait, nuvec.distributed.timeout, Correct the setting",
    "backend=mpi, wait, jaccl, Correct the setting",
    "rank=2, background, nuvec.distributed.rank, Correct the setting",
    "form-timeout=0.2, wait, rank 1, startup=background"
  })
  void aFailedStartIsExplained(String setting, String startup, String cause, String action)
      throws Exception {
    SpringApplicationBuilder application =
        new SpringApplicationBuilder(Bare.class)
            .web(WebApplicationType.NONE)
            .properties(
                "nuvec.distributed.rank=0",
                "nuvec.distributed.ring.hosts=" + pair.hosts(),
                "nuvec.distributed.startup=" + startup);

    String log =
        Output.of(() -> catchThrowable(() -> application.run("--nuvec.distributed." + setting)));

    assertThat(log).containsSubsequence("APPLICATION FAILED TO START", cause, "Action:", action);
  }

  @ImportAutoConfiguration(NuvecDistributedAutoConfiguration.class)
  static final class Bare {}

  static final class Resync {
    final List<String> seen = new CopyOnWriteArrayList<>();

    @EventListener
    void formed(GroupFormedEvent event) {
      try (Group group = event.getGroup()) {
        seen.add(event.getGeneration() + " summed " + PairOfRanks.sum(group));
      }
      throw new OutOfMemoryError("nor must an error");
    }

    @EventListener
    void failed(GroupFailedEvent event) {
      seen.add(event.getGeneration() + " " + event.getCause().getClass().getSimpleName());
      throw new IllegalStateException("a listener's failure must not stop later events");
    }

    @EventListener
    void closed(GroupClosedEvent event) {
      seen.add(event.getGeneration() + " closed");
    }
  }
}
