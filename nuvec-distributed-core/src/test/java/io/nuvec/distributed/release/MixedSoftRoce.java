package io.nuvec.distributed.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.FreePorts;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Released (R) and current (C) processes on a real verbs device: scripts/test-soft-roce runs it.
 * Each process takes long to start under emulation, so two serve all tests.
 */
class MixedSoftRoce extends MixedGroupContract {
  private static final String SEALED = "key=a-key-that-both-releases-share encrypt=true";

  @TempDir Path folder;

  @Test
  void aReleasedCoordinatorOnUnreliableQueuePairs() throws Exception {
    formPair("RC", "jaccl.queue-pair=uc", "verbs");

    checkEveryCall("pair", 1);
    checkGoodbye(0, 2);
    checkMismatch(1, 3);
  }

  @Test
  void aCurrentCoordinatorOnReliableQueuePairs() throws Exception {
    formPair("CR", "jaccl.queue-pair=rc", "verbs");

    assertThat(ranks.askAll("sum 100000")).containsOnly("ok");
    checkGoodbye(0, 2);
  }

  @Test
  void sealedLinks() throws Exception {
    formPair("CR", "jaccl.queue-pair=uc " + SEALED, "verbs+aes-gcm");

    assertThat(ranks.askAll("sum 20000")).containsOnly("ok");
  }

  private void formPair(String kinds, String more, String transport) throws Exception {
    Path devices = folder.resolve("devices.json");
    Files.writeString(devices, "[[null, \"rxe0\"], [\"rxe0\", null]]");
    String settings =
        "jaccl.devices=%s jaccl.coordinator=127.0.0.1:%d timeout=120s %s"
            .formatted(devices, FreePorts.next(), more);

    assertThat(form(kinds, rank -> settings))
        .allSatisfy(answer -> assertThat(answer).contains("backend=jaccl", transport));
  }
}
