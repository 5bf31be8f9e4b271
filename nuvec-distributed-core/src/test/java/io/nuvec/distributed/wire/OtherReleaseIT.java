package io.nuvec.distributed.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Release;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A rank of the last release and one of this build refuse each other long before form-timeout. */
class OtherReleaseIT {
  private static final Duration AT_ONCE = Duration.ofSeconds(20);
  private static final String KEY = " key=the-key-of-both-releases";

  @AutoClose private static Child released;
  @AutoClose private static Child current;

  @BeforeAll
  static void startProcesses() {
    released = Child.start(Release.java(RankProgram.class), Map.of());
    current = Child.start(Child.java(RankProgram.class), Map.of());
  }

  @ParameterizedTest
  @CsvSource({"0, false", "1, false", "0, true", "1, true"})
  void onARing(int own, boolean keyed) throws Exception {
    start(own, hosts(2) + (keyed ? KEY : ""));

    assertCurrentRefuses(own);
    assertReleasedRefuses();
  }

  /** Rank 2 is absent, so rank 1 reaches nobody, and learns of the other release by its dial. */
  @Test
  void whenOnlyTheReleasedRankOfARingDials() throws Exception {
    start(1, hosts(3));

    assertCurrentRefuses(1);
    assertReleasedRefuses();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void atACoordinatorOfThisBuild(boolean keyed) throws Exception {
    start(0, coordinator() + (keyed ? KEY : ""));

    assertCurrentRefuses(0);
    assertReleasedRefuses();
  }

  /** The release's coordinator logs whom it turns away, and goes on waiting for another rank 1. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void atAReleasedCoordinator(boolean keyed) throws Exception {
    String settings = coordinator() + (keyed ? KEY : "");
    try (Child waiting = Child.start(Release.java(RankProgram.class), Map.of())) {
      init(waiting, 0, settings);
      init(current, 1, settings);

      assertCurrentRefuses(1);
      assertThat(waiting.awaitLine("turned a rank away", AT_ONCE)).contains("speaks 3 to 3");
    }
  }

  private static void start(int own, String settings) throws Exception {
    init(released, 1 - own, settings);
    init(current, own, settings);
  }

  private static void init(Child process, int rank, String settings) throws Exception {
    process.writeLine("configure form-timeout=5m rank=" + rank + " " + settings);
    assertThat(answerOf(process)).endsWith("ok");
    process.writeLine("init");
  }

  private static void assertCurrentRefuses(int own) throws InterruptedException {
    assertThat(answerOf(current))
        .contains(
            "DistributedConfigurationException",
            "rank " + own + " speaks wire version 3 (release 0.3.0 or later)",
            "rank " + (1 - own) + " speaks wire version 2 (release " + Release.VERSION + ")",
            "run the same release on all");
  }

  private static void assertReleasedRefuses() throws InterruptedException {
    assertThat(answerOf(released))
        .contains("DistributedConfigurationException", "speaks wire version 2", "speaks 3 to 3");
  }

  private static String answerOf(Child process) throws InterruptedException {
    return process.awaitLine(RankProgram.ANSWER, AT_ONCE);
  }

  private static String hosts(int size) {
    return FreePorts.ring(size, 1).stream()
        .map(rank -> rank.get(0).toString())
        .collect(Collectors.joining(",", "ring.hosts=", ""));
  }

  private static String coordinator() {
    return "size=2 ring.coordinator=127.0.0.1:" + FreePorts.next();
  }
}
