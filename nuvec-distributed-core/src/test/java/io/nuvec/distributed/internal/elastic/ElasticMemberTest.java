package io.nuvec.distributed.internal.elastic;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.CompletableFuture.supplyAsync;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.Secret;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.registry.GroupRegistry;
import io.nuvec.distributed.support.FaultyStore;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.Proxy;
import io.nuvec.distributed.support.SharedFolder;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Joining, being turned away and leaving, through the API of plain Java and a real store. */
@Timeout(90)
class ElasticMemberTest {
  private static final Duration SOON = Duration.ofSeconds(20);
  private static final Executor NEW_THREAD = task -> new Thread(task).start();

  private final SharedFolder folder = SharedFolder.start();
  private final RosterStore store = folder.open();
  private final List<AutoCloseable> opened = new CopyOnWriteArrayList<>();
  private final Set<Thread> threadsBefore = Thread.getAllStackTraces().keySet();

  ElasticMemberTest() throws IOException {}

  @BeforeAll
  static void requireCi() {
    Prerequisites.requireCi("20 s of waiting");
  }

  @AfterEach
  void closingLeavesNoThread() throws Exception {
    for (AutoCloseable one : opened) {
      one.close();
    }
    awaitNoThread();
    folder.close();
  }

  @Test
  void aRegistryGivesOneGenerationAtATimeAndKeepsItsPlaceBetweenThem() {
    GroupRegistry senior = registry(config("a"));
    Group alone = senior.init();
    CompletableFuture<Group> junior = supplyAsync(registry(config("b"))::init, NEW_THREAD);

    await().atMost(SOON).until(() -> !alone.health().isUp());
    assertThatThrownBy(alone::barrier).isInstanceOf(GroupUnavailableException.class);
    alone.close();
    Group pair = senior.init();
    assertThat(ids(pair)).containsExactly("a", "b");
    assertThat(pair.health().details()).containsEntry("wire-version", "3");
    assertThat(junior.join().members()).isEqualTo(pair.members());

    junior.join().close();
    await().atMost(SOON).until(() -> !pair.health().isUp());
    assertThat(ids(senior.init())).containsExactly("a");
  }

  @Test
  void closingAGenerationThatIsUpLeavesAndTheNextGroupNeedNotWaitForTheLease() {
    GroupRegistry registry = registry(config("a").timeout(Duration.ofHours(1)));
    registry.init().close();
    awaitNoThread();

    assertThat(registry.init().generation()).isEqualTo(2);
  }

  @Test
  void aMemberThatStopsAskingForGenerationsLeavesAfterTheCallTimeout() {
    Group idle = registry(config("idle").callTimeout(Duration.ofSeconds(2))).init();
    Group newcomer = connect(config("new").formTimeout(Duration.ofSeconds(1)));

    assertThat(ids(newcomer)).containsExactly("new");
    assertThat(idle.health().isUp()).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "key, another-key-of-thirty-two-letters, do not have the same key",
    "group-id, other, nuvec.distributed.group-id is 'other' here",
    "elastic.max-size, 7, max-size is 7 here"
  })
  void aNewcomerWithOtherSettingsIsToldWhyAndCostsNoGeneration(
      String setting, String value, String reason) {
    Group member = connect(config("a").key(Trial.KEY));
    Group generation = member.current(SOON);

    assertThatThrownBy(() -> connect(config("b").key(Trial.KEY).set(setting, value)))
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessageContainingAll("a at 127.0.0.1:", reason);
    assertThat(generation.health().isUp()).isTrue();
  }

  @Test
  void aProcessWithoutTheStoreCannotJoinEvenWithAllThatOthersJoinsHaveShown() throws IOException {
    HostPort listen = new HostPort("127.0.0.1", FreePorts.next());
    Proxy recorder = new Proxy(listen);
    opened.add(recorder);
    Group member =
        connect(
            config("a")
                .set("ring.listen", listen.toString())
                .set("ring.advertise", recorder.address().toString()));
    Group generation = connect(config("b")).current(SOON);
    String record = store.read("default").orElseThrow().text();
    String secret = new String(RecordFormat.read(record).secret().reveal());
    List<String> recorded =
        Stream.of(Purpose.Role.values())
            .flatMap(role -> recorder.recorded(role).stream())
            .map(bytes -> new String(bytes, ISO_8859_1))
            .toList();
    assertThat(recorder.recorded(Purpose.Role.MEMBERSHIP)).isNotEmpty();
    assertThat(recorded).noneMatch(text -> text.contains(secret));

    // All the rest of the record may have travelled. In place of the secret it tries the token.
    String token = record.replaceFirst(".*\"token\":\"(\\w+)\".*", "$1");
    store.compareAndSet("copy", 0, record.replace(secret, token));
    assertThatThrownBy(
            () ->
                connect(
                    config("c")
                        .set("elastic.name", "copy")
                        .timeout(Duration.ofSeconds(1))
                        .formTimeout(Duration.ofSeconds(1))))
        .isInstanceOf(GroupUnavailableException.class)
        .hasMessageContaining("have not read the same record");

    assertThat(generation.health().isUp()).isTrue();
    assertThat(ids(member.current(SOON))).containsExactly("a", "b");
  }

  @Test
  void aRestartAtTheSameAddressAndNameIsAnotherProcess() throws IOException {
    GroupConfig.Builder config =
        config("a")
            .timeout(Duration.ofSeconds(1))
            .set("ring.advertise", "127.0.0.1:" + FreePorts.next());
    Group first = connect(config);
    String whileItRan = store.read("default").orElseThrow().text();
    first.close();
    store.compareAndSet("default", store.read("default").orElseThrow().version(), whileItRan);

    Group second = connect(config.key(Trial.KEY));
    assertThat(second.generation()).isEqualTo(2);
    assertThat(second.members()).isEqualTo(first.members());
  }

  @ParameterizedTest
  @CsvSource({"'{\"format\":2}', has format 2", "'{\"format\":1,', is damaged"})
  void aRecordThatCannotBeReadIsAnErrorAndIsNeverOverwritten(String text, String reason)
      throws IOException {
    Group member = connect(config("a").timeout(Duration.ofSeconds(1)));
    while (!store.compareAndSet("default", store.read("default").orElseThrow().version(), text)) {
      Thread.onSpinWait();
    }

    assertThatThrownBy(() -> connect(config("b")))
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessageContainingAll("the record 'default'", reason);
    await().during(Duration.ofMillis(1500)).until(() -> member.health().isUp());
    member.close();
    assertThat(store.read("default").orElseThrow().text()).isEqualTo(text);
  }

  @Test
  void aStoreThatHangsHoldsUpNeitherTheGroupNorAChangeThatAnotherMemberCanWrite() {
    FaultyStore hanging = new FaultyStore(store);
    Duration timeout = Duration.ofSeconds(2);
    Group leader = connect(config("a").timeout(timeout).elasticStore(hanging));
    connect(config("b").timeout(timeout));
    hanging.hang();

    assertThat(ids(connect(config("c").timeout(timeout)))).containsExactly("a", "b", "c");
    assertThat(leader.current(SOON).generation()).isEqualTo(3);
  }

  @Test
  void aStoreThatIsDownIsNamedWhenFormingGivesUp() throws IOException {
    folder.stop();

    assertThatThrownBy(() -> connect(config("a").formTimeout(Duration.ofSeconds(1))))
        .isInstanceOf(GroupUnavailableException.class)
        .hasMessageContainingAll("within 1 s", folder.path().toString());
  }

  @Test
  void aStoreThatTakesNoWritesIsNamedInHealthAndToANewcomer() {
    AtomicBoolean readOnly = new AtomicBoolean();
    RosterStore standby =
        new RosterStore() {
          @Override
          public Optional<Entry> read(String name) throws IOException {
            return store.read(name);
          }

          @Override
          public boolean compareAndSet(String name, long version, String text) throws IOException {
            if (readOnly.get()) {
              throw new IOException("it is a standby");
            }
            return store.compareAndSet(name, version, text);
          }
        };
    Duration timeout = Duration.ofSeconds(1);
    Group member = connect(config("a").timeout(timeout).elasticStore(standby));
    readOnly.set(true);

    assertThatThrownBy(
            () -> connect(config("b").timeout(timeout).formTimeout(timeout).elasticStore(standby)))
        .isInstanceOf(GroupUnavailableException.class)
        .hasMessageContaining("it is a standby");
    assertThat(member.health().isUp()).isTrue();
    assertThat(member.health().details().get("store")).contains("it is a standby");

    readOnly.set(false);
    await().atMost(SOON).until(() -> !member.health().details().containsKey("store"));
  }

  @Test
  void aMemberThatReadsALaterGenerationWithoutItselfEndsItsOwn() throws IOException {
    Group generation = connect(config("a")).current(SOON);
    Contact other = new Contact(1, "other", new HostPort("127.0.0.1", FreePorts.next()));
    RosterStore.Entry stored = store.read("default").orElseThrow();
    Secret secret = RecordFormat.read(stored.text()).secret();
    RosterRecord later =
        RosterRecord.of(
            secret, new Generation(2, 2, List.of(other), Lineage.NONE), 30_000, List.of());
    assertThat(store.compareAndSet("default", stored.version(), RecordFormat.write(later)))
        .isTrue();

    await().atMost(SOON).until(() -> !generation.health().isUp());
    assertThatThrownBy(generation::barrier).hasMessageContaining("is not in generation 2");
  }

  @Test
  void connectReturnsASpare() {
    Group member = connect(config("a").set("elastic.max-size", "1"));
    Group spare = connect(config("b").set("elastic.max-size", "1"));
    assertThat(spare.health().details()).containsEntry("place", "spare");

    member.close();
    assertThat(ids(spare.current(SOON))).containsExactly("b");
  }

  private GroupConfig.Builder config(String memberId) {
    return GroupConfig.builder()
        .set("elastic.store", "file:" + folder.path())
        .set("elastic.member-id", memberId)
        .set("elastic.join-delay", "50ms")
        .set("ring.advertise", "127.0.0.1");
  }

  private GroupRegistry registry(GroupConfig.Builder config) {
    GroupRegistry registry = new GroupRegistry(config.build());
    opened.add(registry);
    return registry;
  }

  private Group connect(GroupConfig.Builder config) {
    Group group = Distributed.connect(config.build());
    opened.add(group);
    return group;
  }

  private void awaitNoThread() {
    await()
        .atMost(SOON)
        .untilAsserted(
            () ->
                assertThat(Thread.getAllStackTraces().keySet())
                    .filteredOn(thread -> !threadsBefore.contains(thread))
                    .noneMatch(thread -> thread.getName().startsWith("nuvec-")));
  }

  private static List<String> ids(Group group) {
    return group.members().stream().map(Member::id).toList();
  }
}
