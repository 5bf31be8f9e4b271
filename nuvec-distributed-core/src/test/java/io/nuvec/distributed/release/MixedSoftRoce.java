package io.nuvec.distributed.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.FreePorts;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Released (R) and current (C) processes on a real verbs device: scripts/test-soft-roce runs it.
 */
class MixedSoftRoce extends MixedGroupContract {
  private static final String SEALED = "key=a-key-that-both-releases-share encrypt=true";

  @TempDir Path folder;

  @Test
  void aReleasedCoordinatorOnUnreliableQueuePairs() throws Exception {
    formMesh("RC", "jaccl.queue-pair=uc", "verbs");

    checkEveryCall("pair", 1);
    checkGoodbye(0, 2);
    checkMismatch(1, 3);
  }

  @Test
  void aCurrentCoordinatorOnReliableQueuePairs() throws Exception {
    formMesh("CR", "jaccl.queue-pair=rc", "verbs");

    checkEveryCall("pair", 1);
    checkGoodbye(0, 2);
  }

  @Test
  void aCurrentCoordinatorSealsLinksForBothKinds() throws Exception {
    formMesh("CRC", "jaccl.queue-pair=uc " + SEALED, "verbs+aes-gcm");

    assertThat(ranks.askAll("sum 100000")).containsOnly("ok");
    checkKill(1, 2);
  }

  private void formMesh(String kinds, String more, String transport) throws Exception {
    int size = kinds.length();
    Path devices = folder.resolve("devices.json");
    Files.writeString(
        devices,
        IntStream.range(0, size)
            .mapToObj(
                from ->
                    IntStream.range(0, size)
                        .mapToObj(to -> to == from ? null : "\"rxe0\"")
                        .toList())
            .toList()
            .toString());
    String settings =
        "jaccl.devices=%s jaccl.coordinator=127.0.0.1:%d timeout=120s %s"
            .formatted(devices, FreePorts.next(), more);

    assertThat(form(kinds, rank -> settings))
        .allSatisfy(answer -> assertThat(answer).contains("backend=jaccl", transport));
  }
}
