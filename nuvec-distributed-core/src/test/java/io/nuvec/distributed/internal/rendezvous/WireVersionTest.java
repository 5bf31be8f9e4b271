package io.nuvec.distributed.internal.rendezvous;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A ring speaks the newest version that all its ranks do. */
class WireVersionTest {
  @RegisterExtension final Trial trial = new Trial();

  @ParameterizedTest
  @CsvSource({
    "2, 0, 1",
    "2, 1, 1",
    "4, 0, 1",
    "4, 1, 1",
    "4, 2, 1",
    "4, 3, 1",
    "2, -1, 2",
    "4, -1, 2"
  })
  void oneOldRankInAnyPlaceKeepsAllOnVersion1(int size, int old, String version) {
    List<List<HostPort>> hosts = FreePorts.ring(size, 1);
    List<Group> groups =
        Ranks.times(size, rank -> trial.own(release(rank == old).join(rank, hosts, 0)));
    List<Group> sides = Ranks.map(groups, Rings::openChild);

    assertSpeak(version, groups);
    assertSpeak(version, sides);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRankThatIsReplacedDuringTheRollCallCountsAsWhatItIsNow(boolean downgraded)
      throws Exception {
    List<List<HostPort>> hosts = FreePorts.ring(4, 1);
    FutureTask<Group> first = trial.join(release(false), 0, hosts);
    FutureTask<Group> third = trial.join(release(false), 2, hosts);
    assertThatThrownBy(
            () -> release(!downgraded).formTimeout(Duration.ofMillis(700)).join(1, hosts, 0))
        .isInstanceOf(GroupUnavailableException.class);
    FutureTask<Group> second = trial.join(release(downgraded), 1, hosts);

    assertSpeak(
        downgraded ? "1" : "2",
        Trial.results(List.of(first, second, third, trial.join(release(false), 3, hosts))));
  }

  private static Rings release(boolean old) {
    return Rings.tcp().wireVersion(old ? 1 : 2);
  }

  private static void assertSpeak(String version, List<? extends Group> groups) {
    assertThat(groups)
        .extracting(group -> group.health().details().get("wire-version"))
        .containsOnly(version);
    Trial.assertSums(groups);
  }
}
