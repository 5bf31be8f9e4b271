package io.nuvec.distributed.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.CallTimeoutException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.GroupHealth.PeerState;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.support.MostlyWaits;
import io.nuvec.distributed.support.Proxy;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

@Timeout(60)
@MostlyWaits
class SilenceTest {
  @RegisterExtension final Trial trial = new Trial();

  @Test
  void aSilentPeerIsNamedInHealthAndInATimeOutLongBeforeItFails() throws IOException {
    List<List<HostPort>> hosts = FreePorts.ring(3, 1);
    Proxy beforeRankOne = trial.own(new Proxy(hosts.get(1).get(0)));
    Rings rings = Rings.tcp().timeout(Duration.ofMinutes(1)).callTimeout(Duration.ofSeconds(1));
    Group group = trial.form(rings, hosts, beforeRankOne).get(0);

    beforeRankOne.vanish();
    Trial.eventually(
        () ->
            group.health().peers().stream()
                .map(GroupHealth.Peer::state)
                .toList()
                .equals(List.of(PeerState.SILENT, PeerState.UP)));

    GroupHealth health = group.health();
    assertThat(health.isUp()).isTrue();
    assertThat(health.silenceOf(1).orElseThrow())
        .isGreaterThan(Duration.ofSeconds(1))
        .isGreaterThan(health.silenceOf(2).orElseThrow());
    assertThat(health.details().get("silent")).startsWith("rank 1 has been silent for ");
    // It waits for rank 2, and yet the cause comes first.
    assertThatThrownBy(() -> group.recv(TypedBuffer.of(new int[1]), 2))
        .isInstanceOf(CallTimeoutException.class)
        .hasMessageContainingAll("): rank 1 has been silent for ", "frozen or cut off");
    assertThat(group.health().silenceOf(1)).isEmpty();
  }
}
