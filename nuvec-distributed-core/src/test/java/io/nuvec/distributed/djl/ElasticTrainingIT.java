package io.nuvec.distributed.djl;

import static org.assertj.core.api.Assertions.assertThat;

import ai.djl.training.EasyTrain;
import ai.djl.training.Trainer;
import ai.djl.training.dataset.Dataset;
import io.nuvec.distributed.CallTimeoutException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.registry.Distributed;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("loopback-only")
class ElasticTrainingIT {
  @RegisterExtension static final RankProcesses ranks = new RankProcesses();

  @Test
  void goesOnAsMembersJoinAndRankZeroIsKilled(@TempDir Path directory) throws Exception {
    String folder = directory.toString();
    for (int process = 0; process < 3; process++) {
      int seed = process;
      ranks.start(process, () -> train(folder, seed));
      ranks.awaitLine(process, "trained as one of " + (process + 1));
    }

    ranks.kill(0);

    float[] second = ranks.result(1);
    float[] third = ranks.result(2);
    assertThat(third).containsExactly(second).doesNotContain(Float.NaN);
  }

  /** The loop of the docs. It trains without end until the group has shrunk from three to two. */
  private static float[] train(String folder, int seed) throws Exception {
    GroupConfig config =
        GroupConfig.builder()
            .set("elastic.store", "file:" + folder)
            .set("elastic.join-delay", "0s")
            .set("ring.advertise", "127.0.0.1")
            .build();
    try (Group member = Distributed.connect(config);
        Training training = new Training(seed)) {
      boolean hasSeenThree = false;
      while (true) {
        try {
          Group group = member.current(Duration.ofMinutes(1));
          hasSeenThree |= group.size() == 3;
          try (Trainer trainer = training.trainer(group, Training.optimizer("adam"))) {
            Dataset shard = training.shard(group.rank(), 6 + 5 * group.rank());
            EasyTrain.fit(trainer, 1, shard, null);
            System.out.println("trained as one of " + group.size());
            float[] before = training.values();
            boolean shrunk = hasSeenThree && group.size() == 2;
            EasyTrain.fit(trainer, shrunk ? 5 : Integer.MAX_VALUE, shard, null);
            assertThat(training.values()).isNotEqualTo(before);
            return training.values();
          }
        } catch (PeerFailedException | GroupUnavailableException | CallTimeoutException e) {
          // A member came or went.
        }
      }
    }
  }
}
