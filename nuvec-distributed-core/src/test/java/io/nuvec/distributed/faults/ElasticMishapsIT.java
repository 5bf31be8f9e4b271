package io.nuvec.distributed.faults;

import static io.nuvec.distributed.faults.ElasticMishap.TIMEOUT;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.nuvec.distributed.support.Prerequisites;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/**
 * Each {@link ElasticMishap} on a folder and on PostgreSQL. They mostly wait, so several run at
 * once. A full run has every one five times, and any other has each on one store, and leaves out
 * those that are a second form of another.
 */
@Tag("loopback-only")
class ElasticMishapsIT {
  private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(30);
  private static final Pattern CHOSEN = Pattern.compile(System.getProperty("nuvec.mishaps", ""));

  private final ExecutorService threads =
      Executors.newFixedThreadPool(Integer.getInteger("nuvec.mishaps.at-once", 6));

  private interface Script {
    void run(ElasticMishap mishap) throws Exception;
  }

  private enum Kind {
    EMPTY_STORE(ElasticMishap::theStoreReturnsEmptyToANewcomerFirst),
    LARGE_PACKETS_MEMBER(ElasticMishap::aMemberDropsLargePackets),
    LARGE_PACKETS_NEWCOMER(ElasticMishap::aNewcomerDropsLargePackets),
    SLOW_STORE(ElasticMishap::theOnlyMemberDiesOnASlowStore),
    DEAF_RANK_ZERO(ElasticMishap::rankZeroCannotBeDialledAndAnotherDies),
    READ_ONLY(ElasticMishap::theStoreIsReadOnly),
    BACKUP(ElasticMishap::theStoreReturnsFromABackupAsANewcomerStarts),
    LOST_WRITE(ElasticMishap::theStoreLosesAWriteInASplit),
    ALL_PAUSE(ElasticMishap::allPauseWhileANewcomerStarts),
    ALL_CUT_OFF(ElasticMishap::allAreCutOffWhileANewcomerStarts),
    PAUSE_AT_ADMISSION(ElasticMishap::oneExitsAndOnePausesAsTwoAreAdmitted),
    LAGGING_READS(ElasticMishap::readsLagBehindWrites);

    @SuppressWarnings("ImmutableEnumChecker") // A method reference.
    final Script script;

    Kind(Script script) {
      this.script = script;
    }

    boolean isSecondForm() {
      return this == LARGE_PACKETS_NEWCOMER || this == LOST_WRITE || this == ALL_CUT_OFF;
    }

    boolean strikesTheStore() {
      return EnumSet.of(EMPTY_STORE, SLOW_STORE, READ_ONLY, BACKUP, LAGGING_READS).contains(this);
    }

    Duration timeout() {
      return this == EMPTY_STORE || this == PAUSE_AT_ADMISSION ? DEFAULT_TIMEOUT : TIMEOUT;
    }

    String calls() {
      return this == LARGE_PACKETS_MEMBER || this == LARGE_PACKETS_NEWCOMER
          ? ElasticWorker.LARGE_SUMS
          : "";
    }
  }

  @TestFactory
  List<DynamicTest> theGroupEndsAsOneAndKeepsItsState() {
    Prerequisites.requireCi("root, nftables and PostgreSQL");
    boolean full = Prerequisites.isFullRun();
    List<DynamicTest> tests = new ArrayList<>();
    for (int run = 0; run < (full ? 5 : 1); run++) {
      for (Kind kind : Kind.values()) {
        for (String store : List.of("folder", "postgresql")) {
          String name = (kind + "-" + store + "-" + run).toLowerCase(Locale.ROOT).replace('_', '-');
          boolean itsStore = store.equals(kind.strikesTheStore() ? "postgresql" : "folder");
          if ((full || (itsStore && !kind.isSecondForm())) && CHOSEN.matcher(name).find()) {
            Future<?> outcome = start(name, kind, store.equals("folder"), run);
            tests.add(dynamicTest(name, () -> outcome.get(10, TimeUnit.MINUTES)));
          }
        }
      }
    }
    return tests;
  }

  @AfterEach
  void stop() throws InterruptedException {
    threads.shutdownNow();
    threads.awaitTermination(1, TimeUnit.MINUTES);
  }

  private Future<?> start(String name, Kind kind, boolean onFolder, int run) {
    return threads.submit(
        () -> {
          long start = System.nanoTime();
          String outcome = "passed";
          try {
            ElasticScene.play(
                name,
                onFolder ? FallibleStore.folder() : FallibleStore.postgreSql(),
                kind.timeout(),
                kind.calls(),
                scene -> kind.script.run(new ElasticMishap(scene, run)));
            return null;
          } catch (Exception | AssertionError e) {
            outcome = "failed: " + e;
            throw new AssertionError(name + " " + outcome, e);
          } finally {
            long seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start);
            System.out.println("mishap: " + name + " after " + seconds + " s " + outcome);
          }
        });
  }
}
