package io.nuvec.distributed.spring.shard;

import static io.nuvec.distributed.spring.Instances.eventually;
import static io.nuvec.distributed.spring.Instances.health;
import static io.nuvec.distributed.spring.Instances.isUp;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.lifecycle.Generations;
import io.nuvec.distributed.spring.Instances;
import io.nuvec.distributed.spring.shard.Dictionary.Found;
import io.nuvec.distributed.spring.template.IncompatibleMemberException;
import io.nuvec.distributed.spring.template.InvocationTimeoutException;
import io.nuvec.distributed.spring.template.ListenerFailedException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

class ShardsTest {
  private Instances instances;

  @BeforeEach
  void open(@TempDir Path folder) {
    Dictionary.reset();
    IntStream.range(0, 40).forEach(i -> Dictionary.storage.add("word " + i));
    instances = new Instances(folder, Dictionary.class, SimpleMeterRegistry.class);
  }

  @AfterEach
  void close() {
    Dictionary.held.values().forEach(CountDownLatch::countDown);
    instances.close();
    eventually().until(Dictionary.open::isEmpty);
  }

  @Test
  void withoutPeersOneMemberHoldsAllAndAnswersByShardNumber() {
    var alone = instances.start("a", "standalone=true");
    write(alone, "new");
    assertThat(find(alone)).extracting(Found::shard).containsExactly(0, 1, 2, 3, 4, 5, 6, 7);
    assertComplete(alone);
  }

  @Test
  void theOldOwnersServeWhileANewcomerLoadsAndItGetsTheUpdatesOfThatTime() {
    var a = up("a");
    up("b");
    CountDownLatch loaders = hold("c");
    var c = instances.join("c");
    IntStream.range(0, 30).forEach(i -> write(c, "new " + i));
    assertComplete(c);
    assertThat(find(c)).extracting(Found::member).containsOnly("a", "b");
    assertThat(isUp(a)).isTrue();
    assertThat(isUp(c)).isFalse();

    loaders.countDown();
    eventually().until(() -> isUp(c) && Dictionary.open.size() == 2 * Dictionary.COUNT);
    assertThat(find(a)).extracting(Found::member).contains("a", "b", "c");
    assertComplete(a);
    assertThat(
            c.getBean(MeterRegistry.class)
                .get("nuvec.shards.ready")
                .tag("shards", "words")
                .gauge()
                .value())
        .isEqualTo(5);
    assertThat(health(c).getDetails())
        .containsEntry("shards", Map.of("words", Map.of("ready", 5, "loading", 0)));
  }

  @Test
  void membersThatLeaveTogetherWaitUntilTheirShardsAreReadyElsewhere() throws Exception {
    var a = up("a");
    var b = up("b");
    CountDownLatch loaders = hold("c");
    var c = instances.join("c");
    var closed = CompletableFuture.allOf(async(a::close), async(b::close));
    eventually()
        .during(Duration.ofMillis(300))
        .until(() -> !closed.isDone() && find(c).size() == Dictionary.COUNT);
    write(c, "new");
    loaders.countDown();
    closed.get();
    assertComplete(c);
    assertThat(find(c)).extracting(Found::member).containsOnly("c");
  }

  @Test
  void aShardWithNoCopyIsNamedAndReadsWaitForIt() throws Exception {
    var a = up("a");
    Dictionary.unloadable = 3;
    var b = instances.join("b");
    eventually().until(() -> health(b).getDetails().toString().contains("the disk is gone"));
    assertComplete(b);

    kill(a);
    eventually()
        .untilAsserted(
            () ->
                assertThatThrownBy(
                        () ->
                            shards(b)
                                .withTimeout(Duration.ofMillis(100))
                                .invokeEach("find", "", Found.class))
                    .isInstanceOf(InvocationTimeoutException.class)
                    .hasMessageContainingAll(
                        "shard 3 of 'words' is still to be loaded", "the disk is gone"));
    assertThat(isUp(b)).isFalse();
    CompletableFuture<Void> waiting = async(() -> assertComplete(b));
    Dictionary.unloadable = -1;
    waiting.get();
    assertThat(isUp(b)).isTrue();
  }

  @Test
  void readsAndWritesOfMembersThatStayOutlastJoinsGoodbyesAndDeaths() {
    List<ConfigurableApplicationContext> staying = List.of(up("a"), up("b"));
    Set<String> acknowledged = ConcurrentHashMap.newKeySet();
    AtomicBoolean done = new AtomicBoolean();
    AtomicInteger writes = new AtomicInteger();
    List<CompletableFuture<Void>> clients = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      var context = staying.get(i % 2);
      clients.add(
          async(
              () -> {
                while (!done.get()) {
                  String word = "new " + writes.incrementAndGet();
                  write(context, word);
                  acknowledged.add(word);
                  Set<String> due = Set.copyOf(acknowledged);
                  assertThat(words(context).containsAll(due)).isTrue();
                }
              }));
    }
    try {
      for (int turn = 0; turn < 4; turn++) {
        var passing = up("passing-" + turn);
        if (turn % 2 == 0) {
          kill(passing);
        } else {
          passing.close();
        }
      }
    } finally {
      done.set(true);
    }
    clients.forEach(CompletableFuture::join);
    assertComplete(staying.get(0));
  }

  @Test
  void afterAnUpdateThatFailsTheShardIsLoadedAgain() {
    var a = up("a");
    up("b");
    assertThatThrownBy(() -> write(a, "poison"))
        .isInstanceOf(ListenerFailedException.class)
        .hasMessageContaining("half done");
    eventually().untilAsserted(() -> assertComplete(a));

    Dictionary.storage.add("unheard of");
    assertThatThrownBy(() -> shards(a).update("unheard of", "refesh", null))
        .isInstanceOf(IncompatibleMemberException.class)
        .hasMessageContaining("words/refresh");
    eventually().untilAsserted(() -> assertComplete(a));
  }

  @Test
  void aResultThatIsPartOfTheStateIsNotReadBesideAnUpdate() {
    var a = up("a");
    CompletableFuture<Void> writer =
        async(() -> IntStream.range(0, 500).forEach(i -> write(a, "new " + i)));
    for (long seen = 0; !writer.isDone(); ) {
      long now =
          shards(a).invokeEach("all", null, String[].class).stream()
              .flatMap(Arrays::stream)
              .count();
      assertThat(now).isGreaterThanOrEqualTo(seen);
      seen = now;
    }
    writer.join();
  }

  @Test
  void theLimitOnResultsHoldsForEachShardAndNotForAMember() {
    assertThat(shards(up("a")).invokeEach("large", null, byte[].class))
        .extracting(bytes -> bytes.length - 400_000)
        .containsExactly(0, 1, 2, 3, 4, 5, 6, 7);
  }

  @Test
  void anUpdateInATransactionIsRefusedAndWhatIsCommittedAllTheSameIsLoaded() {
    var a = up("a");
    var transaction =
        new TransactionTemplate(
            new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")));
    transaction.executeWithoutResult(
        status ->
            assertThatThrownBy(() -> write(a, "new"))
                .hasMessageContaining("before its transaction had ended"));
    eventually().untilAsserted(() -> assertComplete(a));
  }

  @Test
  void callsThatCouldOnlyBeWrongAreRefused() {
    var a = up("a");
    assertThatThrownBy(() -> shards(a).invokeEach("refresh", "x", Object.class))
        .hasMessageContaining("it is for update");
    assertThatThrownBy(() -> shards(a).invokeEach("find", "throw", Found.class))
        .isInstanceOf(ListenerFailedException.class)
        .hasMessageContaining("cannot read shard 0");
    assertThatThrownBy(() -> shards(a).invokeEach("find", "", int.class))
        .hasMessageContaining("ran on shard 0, but the result cannot be read");

    Shards<?> stopped = shards(a);
    a.close();
    assertThatThrownBy(() -> stopped.invokeEach("find", "", Found.class))
        .isInstanceOf(GroupUnavailableException.class);
  }

  private ConfigurableApplicationContext up(String id) {
    var context = instances.join(id);
    eventually().until(() -> isUp(context));
    return context;
  }

  private static void kill(ConfigurableApplicationContext context) {
    Generations.behind(context.getBean(Group.class)).crash("injected");
    context.close();
  }

  private static CountDownLatch hold(String member) {
    return Dictionary.held.computeIfAbsent(member, id -> new CountDownLatch(1));
  }

  private static void write(ConfigurableApplicationContext context, String word) {
    Dictionary.storage.add(word);
    shards(context).update(word, "refresh", word);
  }

  private static void assertComplete(ConfigurableApplicationContext context) {
    assertThat(words(context)).isEqualTo(Dictionary.storage);
  }

  private static Set<String> words(ConfigurableApplicationContext context) {
    return find(context).stream()
        .flatMap(found -> found.words().stream())
        .collect(Collectors.toSet());
  }

  private static List<Found> find(ConfigurableApplicationContext context) {
    return shards(context).invokeEach("find", "", Found.class);
  }

  private static Shards<?> shards(ConfigurableApplicationContext context) {
    return context.getBean(Shards.class);
  }

  private static CompletableFuture<Void> async(Runnable work) {
    return CompletableFuture.runAsync(work, task -> new Thread(task).start());
  }
}
