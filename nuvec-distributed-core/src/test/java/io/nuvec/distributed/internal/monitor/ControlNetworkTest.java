package io.nuvec.distributed.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.Dialer;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.support.PairOfRanks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.net.StandardSocketOptions;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ControlNetworkTest {
  @RegisterExtension final Trial trial = new Trial();

  @Test
  void whatAFullSocketHeldBackIsSentWithoutAHeartbeat() throws Exception {
    GroupSettings settings = Rings.tcp().settings();
    List<List<HostPort>> hosts = FreePorts.ring(2, 1);
    IntFunction<Identity> identity =
        rank -> new Identity(settings, new RingLayout(rank, hosts), "test", Map.of());
    Acceptor acceptor =
        trial.own(
            Acceptor.open(
                hosts.get(1),
                identity.apply(1),
                trial.own(new FormingWait(settings, false)),
                bytes -> {}));
    Purpose purpose = new Purpose(Purpose.Role.CONTROL, 0, 1);
    Connection out =
        trial.own(
            Dialer.greet(
                hosts.get(1).get(0), identity.apply(0), 1, purpose, Deadline.after(Trial.SOON)));
    Connection in =
        trial.own(PairOfRanks.soon().until(() -> acceptor.take(0, purpose), Objects::nonNull));
    out.channel().setOption(StandardSocketOptions.SO_SNDBUF, 1 << 16);
    ControlNetwork network = new ControlNetwork(2, settings.timeout());
    trial.own(network::close);
    network.add(out);

    int sent = 0;
    for (; out.flush(); sent++) {
      network.spread(new byte[30_000], 0);
    }
    for (int more = 0; more < 100; more++, sent++) {
      network.spread(new byte[30_000], 0);
    }

    int received = 0;
    for (Deadline limit = Deadline.after(Trial.SOON); received < sent && !limit.hasPassed(); ) {
      network.poll(1, null);
      while (in.poll() != null) {
        received++;
      }
    }
    assertThat(received).isEqualTo(sent);
  }
}
