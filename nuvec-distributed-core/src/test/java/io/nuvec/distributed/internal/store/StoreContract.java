package io.nuvec.distributed.internal.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.elastic.RosterStore.Entry;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.StoreServer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** What {@link RosterStore} promises, held against each store. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class StoreContract<S extends StoreServer> {
  static final String NAME = "app";
  static final Duration LIMIT = Duration.ofSeconds(90);
  static final List<String> ODD_NAMES =
      List.of(
          "App",
          "app ",
          "",
          ".",
          "..",
          "../app",
          "a/b",
          "a\\b",
          "a*",
          "con",
          "-",
          "nul\0",
          "a\nb",
          "x'; DROP TABLE nuvec_roster; --",
          "%",
          "?watch=true",
          "größe 日本語 🙂",
          "n".repeat(63),
          "n".repeat(64),
          "n".repeat(5000),
          RecordKey.of("App"));

  S server;
  RosterStore store;

  abstract S start() throws Exception;

  /** Leaves the store with no record named {@link #NAME}. */
  abstract void clear() throws Exception;

  @BeforeAll
  void startServer() throws Exception {
    server = start();
  }

  @BeforeEach
  void openEmptyStore() throws Exception {
    clear();
    store = server.open();
  }

  @AfterAll
  void closeServer() {
    if (server != null) {
      server.close();
    }
  }

  @Test
  void aRecordIsAbsentUntilItIsWrittenFromVersionZero() throws IOException {
    assertThat(store.read(NAME)).isEmpty();
    assertThat(store.compareAndSet(NAME, 1, "too early")).isFalse();
    assertThat(store.read(NAME)).isEmpty();

    assertThat(store.compareAndSet(NAME, 0, "first")).isTrue();
    assertThat(server.open().read(NAME)).contains(new Entry(1, "first"));
  }

  @Test
  void onlyTheStoredVersionCanBeReplaced() throws IOException {
    for (int version = 0; version < 3; version++) {
      assertThat(store.compareAndSet(NAME, version, "the same text")).isTrue();
    }
    for (long other : new long[] {-1, 0, 1, 2, 4, Long.MAX_VALUE}) {
      assertThat(store.compareAndSet(NAME, other, "wrong")).as("from %d", other).isFalse();
    }
    assertThat(store.read(NAME)).contains(new Entry(3, "the same text"));
  }

  @Test
  void aTextComesBackAsItWasWritten() throws IOException {
    String large = "{\"member\": \"ü\"},\n".repeat(50_000);
    long version = 0;
    for (String text :
        List.of(
            "",
            " a\r\n\t ",
            "\uFEFF'\"\\ ${x} ? 日本語 🙂",
            "007",
            "percent-encoded:%41+",
            large,
            "null")) {
      assertThat(store.compareAndSet(NAME, version++, text)).isTrue();
      assertThat(store.read(NAME)).contains(new Entry(version, text));
    }
  }

  @Test
  void aTextThatCouldNotBeReadBackIsNotWritten() throws IOException {
    store.compareAndSet(NAME, 0, "kept");

    assertThatIOException()
        .isThrownBy(() -> store.compareAndSet(NAME, 1, "x".repeat(RecordSize.LIMIT + 1)));
    assertThat(store.read(NAME)).contains(new Entry(1, "kept"));
  }

  @Test
  void everyNameHasARecordOfItsOwn() throws IOException {
    List<String> names = Stream.concat(Stream.of(NAME), ODD_NAMES.stream()).toList();
    for (String name : names) {
      assertThat(store.compareAndSet(name, 0, "of " + names.indexOf(name))).as(name).isTrue();
    }
    for (String name : names) {
      assertThat(store.read(name)).contains(new Entry(1, "of " + names.indexOf(name)));
    }
  }

  @Test
  void racingThreadsEachWinDifferentVersions() throws Exception {
    assertThreadsTakeTurns(List.of(store, store, server.open(), server.open(), server.open()));
  }

  @Test
  void racingProcessesEachWinDifferentVersions() throws Exception {
    try (Child a = counter(30, 100);
        Child b = counter(30, 100)) {
      List<Child> children = List.of(a, b);
      for (Child child : children) {
        child.awaitLine("ready", LIMIT);
      }
      for (Child child : children) {
        child.writeLine("go");
      }
      List<Long> won = new ArrayList<>();
      Counter.count(store, NAME, 30, 100, won::add);
      for (Child child : children) {
        assertThat(child.awaitExit(LIMIT)).as(child::output).isZero();
        won.addAll(winsOf(child));
      }
      assertThat(won).containsExactlyInAnyOrderElementsOf(versionsUpTo(90));
    }
  }

  @Test
  void aWriterThatFreezesOrDiesHoldsNobodyUp() throws Exception {
    Prerequisites.requireCi("signals and time");
    int size = 200_000;
    List<Long> won = new ArrayList<>();
    try (Child writer = counter(Integer.MAX_VALUE, size)) {
      writer.writeLine("go");
      for (int round = 0; round < 10; round++) {
        writer.awaitLine("won ", LIMIT);
        writer.signal("STOP");
        Counter.count(store, NAME, 3, size, won::add);
        writer.signal("CONT");
        long last = won.get(won.size() - 1);
        await().atMost(LIMIT).until(() -> winsOf(writer).stream().anyMatch(v -> v > last));
      }
      assertThat(writer.process().isAlive()).as(writer::output).isTrue();
      won.addAll(winsOf(writer));
    }
    Counter.count(store, NAME, 3, size, won::add);
    assertThat(won).doesNotHaveDuplicates();
  }

  @Test
  void anOutageIsAnErrorAndLosesNothing() throws Exception {
    Prerequisites.requireFullRun();
    assertThat(store.compareAndSet(NAME, 0, "kept")).isTrue();
    server.stop();
    try {
      assertCallsFail();
    } finally {
      server.resume();
    }
    assertRecovers(new Entry(1, "kept"));
  }

  /** The write is from a stale version, since one that is not answered may yet happen. */
  void assertCallsFail() throws Exception {
    together(
        List.of(
            () ->
                assertThatIOException()
                    .isThrownBy(() -> store.read(NAME))
                    .withMessageStartingWith("the store "),
            () -> assertThatIOException().isThrownBy(() -> store.compareAndSet(NAME, 0, "lost"))));
  }

  /** HikariCP finds that a connection to H2 is dead only once it has rested for half a second. */
  void assertRecovers(Entry entry) {
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(600))
        .atMost(LIMIT)
        .ignoreExceptionsInstanceOf(IOException.class)
        .until(() -> store.read(NAME), Optional.of(entry)::equals);
  }

  /** They start together on an absent record, so they race to create it too. */
  static void assertThreadsTakeTurns(List<RosterStore> stores) throws Exception {
    Queue<Long> won = new ConcurrentLinkedQueue<>();
    List<Callable<?>> writers = new ArrayList<>();
    for (RosterStore own : stores) {
      writers.add(
          () -> {
            Counter.count(own, NAME, 10, 100, won::add);
            return null;
          });
    }
    together(writers);
    assertThat(won).containsExactlyInAnyOrderElementsOf(versionsUpTo(10L * stores.size()));
  }

  static void together(List<Callable<?>> tasks) throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      CyclicBarrier start = new CyclicBarrier(tasks.size());
      List<Future<?>> running = new ArrayList<>();
      for (Callable<?> task : tasks) {
        running.add(
            threads.submit(
                () -> {
                  start.await();
                  return task.call();
                }));
      }
      for (Future<?> task : running) {
        task.get();
      }
    } finally {
      threads.shutdownNow();
    }
  }

  private Child counter(int writes, int size) {
    return Child.start(Child.java(Counter.class, NAME, "" + writes, "" + size), server.variables());
  }

  private static List<Long> winsOf(Child counter) {
    return counter
        .output()
        .lines()
        .filter(line -> line.startsWith("won "))
        .map(line -> Long.valueOf(line.substring("won ".length())))
        .toList();
  }

  private static List<Long> versionsUpTo(long last) {
    return LongStream.rangeClosed(1, last).boxed().toList();
  }
}
