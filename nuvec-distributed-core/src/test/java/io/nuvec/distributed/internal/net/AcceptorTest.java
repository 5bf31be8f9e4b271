package io.nuvec.distributed.internal.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.internal.config.GroupSettings.Encryption;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.net.Purpose.Role;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.support.Door;
import io.nuvec.distributed.support.Fuzz;
import io.nuvec.distributed.support.Proxy;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.net.Socket;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class AcceptorTest {
  @RegisterExtension final Trial trial = new Trial();

  private final List<List<HostPort>> hosts = FreePorts.ring(2, 1);
  private final HostPort address = hosts.get(1).get(0);

  @Test
  void aReplayedHandshakeGetsNoPlace() throws IOException {
    Rings keyed = Rings.tcp().key(Trial.KEY, Encryption.ALL);
    Door door = trial.own(new Door(keyed, 1, hosts));
    Proxy proxy = trial.own(new Proxy(address));
    trial.own(trial.own(new Door(keyed, 0, hosts)).dial(1, proxy.address()));
    trial.own(door.accept(0));

    Socket replay = trial.connect(address);
    replay.getOutputStream().write(proxy.recorded(Role.JOIN).get(0));

    Trial.eventually(() -> door.listener().lastRefusal() != null);
    assertThat(door.listener().take(0, Door.JOIN)).isNull();
  }

  @Test
  void aConnectionOfAnotherAttemptIsNotHandedOut() throws IOException {
    Door door = trial.own(new Door(Rings.tcp(), 1, hosts));
    Purpose old = new Purpose(Role.DATA, 0, 41);
    trial.own(Dialer.greet(address, identity(), 1, old, Deadline.after(Trial.SOON)));

    assertThat(door.listener().take(0, new Purpose(Role.DATA, 0, 42))).isNull();
    assertThat(trial.own(door.listener().take(0, old))).isNotNull();
  }

  @Test
  void aProbeIsAnsweredAndNotKept() throws IOException {
    Door door = trial.own(new Door(Rings.tcp(), 1, hosts));
    Connection probe =
        trial.own(Dialer.greet(address, identity(), 1, Purpose.PROBE, Deadline.after(Trial.SOON)));

    await().atMost(Trial.SOON).untilAsserted(() -> assertThatIOException().isThrownBy(probe::poll));
    assertThat(door.listener().take(0, Purpose.PROBE)).isNull();
  }

  @Test
  void anotherVersionIsRefusedByName() {
    Greeting ours = identity().greet(1, Door.JOIN, 1);
    Greeting later = new Greeting(4, 1, 0, Door.JOIN, ours.timeout(), ours.terms(), 1, null);

    Refusal refusal = catchThrowableOfType(Refusal.class, () -> identity().check(later));

    assertThat(refusal)
        .hasMessageContainingAll("rank 0 speaks wire version 3", "rank 1 speaks wire version 4");
    assertThat(Refusal.isOfAnotherVersion(refusal.toException())).isTrue();
    assertThat(Refusal.isOfAnotherVersion(identity().wrongKey(ours).toException())).isFalse();
  }

  @Test
  void dataOfAnEarlierMlxGenerationIsNotTakenForTheNeighbours() throws IOException {
    Door door = trial.own(new Door(Rings.tcp(), 1, hosts));
    try (Socket earlier = trial.connect(address)) {
      earlier.getOutputStream().write(new byte[4096]);
    }
    Socket current = trial.connect(address);

    assertThat(takenPort(door)).isEqualTo(current.getLocalPort());
  }

  @Test
  void aDiallerThatHasYetToGreetDoesNotDisplaceTheSilentConnection() throws IOException {
    Door door = trial.own(new Door(Rings.tcp(), 1, hosts));
    Socket silent = trial.connect(address);
    trial.connect(address);

    assertThat(takenPort(door)).isEqualTo(silent.getLocalPort());
  }

  @Test
  void damagedGreetingsHoldNobodyUp() throws IOException {
    Door door = trial.own(new Door(Rings.tcp(), 1, hosts));
    byte[] valid = identity().greet(1, new Purpose(Role.DATA, 0, 7), 1).encode();
    for (int seed = 0; seed < 200; seed++) {
      SocketChannel channel = Dialer.connect(address, Deadline.after(Trial.SOON));
      Connection connection = trial.own(new Connection(channel));
      connection.sendGreeting(Fuzz.mutate(valid, seed));
    }

    trial.own(trial.own(new Door(Rings.tcp(), 0, hosts)).dial(1));
    assertThat(trial.own(door.accept(0)).peer()).isZero();
  }

  private int takenPort(Door door) throws IOException {
    // Connections are accepted in order, so this one's answer shows that the others are in.
    trial.own(trial.own(new Door(Rings.tcp(), 0, hosts)).dial(1));
    List<SocketChannel> taken = new ArrayList<>();
    door.listener().takeUngreeted((channel, read) -> taken.add(trial.own(channel)));
    return taken.get(0).socket().getPort();
  }

  private Identity identity() {
    return new Identity(Rings.tcp().settings(), new RingLayout(0, hosts), "ring", Map.of());
  }
}
