package io.nuvec.distributed.internal.rdma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.config.GroupSettings.Encryption;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Eight ranks sum without a rest, on every kind of link. It is here for the fake RDMA fabric. */
class StragglerIT {
  private static final int SIZE = 8;
  private static final int LATE = 5;
  private static final int MIB = 1 << 20;

  @RegisterExtension final Trial trial = new Trial();
  private volatile boolean isLate;
  private volatile boolean enough;

  static Stream<Arguments> linksAndSizes() {
    if (!Prerequisites.isFullRun()) {
      return Stream.of(Arguments.of("shm", MIB));
    }
    return Stream.of("shm", "tcp", "tcp+aes-gcm", "verbs")
        .flatMap(link -> Stream.of(64, MIB, 64 * MIB).map(bytes -> Arguments.of(link, bytes)));
  }

  @ParameterizedTest
  @MethodSource("linksAndSizes")
  void nobodyIsNamedUntilOneIsLateAndThenAllNameIt(String link, int bytes) throws Exception {
    List<Group> groups = form(link);
    assertThat(groups.get(0).health().peers().get(0).transport()).isEqualTo(link);
    FutureTask<?> summing = Ranks.start(() -> Ranks.map(groups, group -> sum(group, bytes)));

    // A verdict takes three reports of each rank.
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> groups.get(0).status().members().get(LATE).collectives() > 4);
    for (int look = 0; look < 100; look++) {
      assertThat(stragglers(groups)).containsOnly("none");
      Thread.sleep(30);
    }
    isLate = true;
    await()
        .atMost(Duration.ofMinutes(2))
        .untilAsserted(() -> assertThat(stragglers(groups)).containsOnly(Integer.toString(LATE)));

    enough = true;
    summing.get();
  }

  private List<Group> form(String link) {
    if (link.equals("verbs")) {
      Cluster cluster = Cluster.ring(SIZE, 1).fake();
      return Ranks.times(SIZE, rank -> trial.own(cluster.join(rank)));
    }
    Rings rings = Rings.tcp().sharedMemory(link.equals("shm"));
    return trial.form(link.contains("aes") ? rings.key(Trial.KEY, Encryption.ALL) : rings, SIZE);
  }

  /** The first element tells all ranks when to stop. */
  private boolean sum(Group group, int bytes) throws InterruptedException {
    TypedBuffer data = TypedBuffer.allocate(DType.FLOAT32, bytes / Float.BYTES);
    do {
      if (isLate && group.rank() == LATE) {
        Thread.sleep(20);
      }
      data.setDouble(0, enough ? 1 : 0);
      group.allSum(data);
    } while (data.getDouble(0) == 0);
    return true;
  }

  private static List<String> stragglers(List<Group> groups) {
    return groups.stream()
        .map(group -> group.status().straggler().map(Member::id).orElse("none"))
        .toList();
  }
}
