package io.nuvec.distributed.internal.rendezvous;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.support.Door;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class StarTest {
  private static final int SIZE = 20;

  @RegisterExtension final Trial trial = new Trial();

  /** As long as the addresses of 1,024 ranks with long names. */
  @Test
  void aPlanOfOver64KibArrivesWhole() {
    List<List<HostPort>> named =
        IntStream.range(0, SIZE)
            .mapToObj(rank -> List.of(new HostPort("h".repeat(4000), 1 + rank)))
            .toList();
    HostPort coordinator = new HostPort("127.0.0.1", FreePorts.next());
    GroupSettings settings = Rings.tcp().settings();
    CountDownLatch arrived = new CountDownLatch(SIZE);

    List<Roster> rosters =
        Ranks.times(
            SIZE,
            rank -> {
              Identity self = new Identity(settings, new RingLayout(rank, named), "test", Map.of());
              FormingWait waiting = trial.own(new FormingWait(settings, false));
              Acceptor acceptor =
                  rank == 0
                      ? trial.own(Acceptor.open(List.of(coordinator), self, waiting, bytes -> {}))
                      : null;
              Star star = trial.own(Star.of(self, acceptor, Door.JOIN, coordinator, waiting));
              Roster roster = star.gather(rank, named.get(rank).get(0));
              arrived.countDown();
              while (!arrived.await(10, TimeUnit.MILLISECONDS)) {
                star.keepAlive();
              }
              return roster;
            });

    assertThat(rosters).extracting(Roster::addresses).allMatch(named::equals);
    assertThat(rosters).extracting(Roster::generation).containsOnly((long) SIZE);
  }
}
