package io.nuvec.distributed.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each rank has a mount namespace in which {@code /dev/shm} is one folder on disk. */
class SharedMemoryOnDiskIT {
  @RegisterExtension final Trial trial = new Trial();

  @ParameterizedTest
  @CsvSource({"false, shm", "true, tcp"})
  void isUsedOnlyWithoutAKey(boolean keyed, String transport) throws IOException {
    Prerequisites.requireCi("root");
    // Not the temporary folder, which may be in memory.
    Path disk = Files.createDirectories(Path.of("target", "shm-on-disk")).toAbsolutePath();
    String mount = "mount --bind \"$0\" /dev/shm && exec \"$@\"";
    Cluster cluster = trial.own(new Cluster(2, /* sharedMemory= */ true));
    cluster.wrap(rank -> List.of("unshare", "--mount", "sh", "-c", mount, disk.toString()));
    if (keyed) {
      cluster.set(Setting.KEY, Trial.KEY);
    }

    assertThat(cluster.form()).allMatch(up -> up.text().contains(transport));
    cluster.work();
  }
}
