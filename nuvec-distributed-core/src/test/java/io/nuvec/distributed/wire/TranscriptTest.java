package io.nuvec.distributed.wire;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Holds the wire to the {@link Recordings}, so that it never changes by accident. */
class TranscriptTest {
  @ParameterizedTest
  @EnumSource
  void ranksSendWhatWasRecorded(Transcript transcript) throws IOException {
    assumeTrue(
        transcript != Transcript.SHARED_MEMORY || Files.isDirectory(Path.of("/dev/shm")),
        "needs /dev/shm");

    Recordings.assertMatches(transcript.fileName(), transcript.record());
  }
}
