package io.nuvec.distributed.internal.rendezvous;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.Primitives;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StarTest {
  private static final Purpose JOIN = new Purpose(Purpose.Role.JOIN, 0, 0);

  @RegisterExtension final Trial trial = new Trial();

  /** The addresses of 1,024 ranks with long names do not fit in one message. */
  @ParameterizedTest
  @ValueSource(ints = {1, 59_999, 60_000, 119_999, 270_000})
  void planOfAnyLengthArrivesWhole(int length) {
    byte[] plan = Primitives.randomBytes(length + 1);
    plan[0] = StarMessage.PLAN.message().toBytes()[0];
    List<List<HostPort>> hosts = FreePorts.ring(2, 1);
    HostPort address = hosts.get(0).get(0);
    GroupSettings settings = Rings.tcp().key(Trial.KEY, GroupSettings.Encryption.TCP).settings();
    CountDownLatch arrived = new CountDownLatch(1);

    Ranks.each(
        List.of(0, 1),
        rank -> {
          Identity self = new Identity(settings, new RingLayout(rank, hosts), "test", Map.of());
          FormingWait waiting = trial.own(new FormingWait(settings, /* side= */ false));
          Star star =
              trial.own(
                  rank == 0
                      ? new Hub(
                          trial.own(Acceptor.open(List.of(address), self, waiting, bytes -> {})),
                          JOIN,
                          2,
                          address,
                          waiting)
                      : new Spoke(self, JOIN, 2, address, waiting));

          assertThat(
                  star.join(StarMessage.JOIN.message().toBytes(), joins -> List.of(plan, plan))
                      .message())
              .isEqualTo(plan);
          if (rank == 1) {
            arrived.countDown();
          }
          while (!arrived.await(10, TimeUnit.MILLISECONDS)) {
            star.keepAlive();
          }
        });
  }
}
