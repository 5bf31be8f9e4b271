package io.nuvec.distributed.release;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Release;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Holds the ring to the {@link Recordings}. They change only when a {@link Transcript} does, and
 * are then recorded from the release again.
 */
class WireVersion1Test {
  @ParameterizedTest
  @EnumSource
  void thisBuildSendsWhatTheReleaseSent(Transcript transcript) throws IOException {
    assumeTrue(
        transcript != Transcript.SHARED_MEMORY || Files.isDirectory(Path.of("/dev/shm")),
        "needs /dev/shm");

    Recordings.assertMatches(transcript.fileName(), transcript.record());
  }

  @Test
  void theRecordingsAreThoseOfTheRelease(@TempDir Path folder) throws Exception {
    try (Child release = Child.start(Release.java(Transcript.class, folder + ""), Map.of())) {
      assertThat(release.awaitExit(Duration.ofSeconds(100))).as(release::output).isZero();
    }

    for (Transcript transcript : Transcript.values()) {
      Recordings.assertMatches(
          transcript.fileName(), Files.readAllLines(folder.resolve(transcript.fileName())));
    }
  }
}
