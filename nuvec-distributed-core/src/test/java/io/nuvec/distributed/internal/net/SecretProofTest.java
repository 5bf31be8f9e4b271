package io.nuvec.distributed.internal.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nuvec.distributed.internal.config.ElasticLayout;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.Layout;
import io.nuvec.distributed.internal.config.OwnAddress;
import io.nuvec.distributed.internal.config.Secret;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.support.Proxy;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Processes of an elastic group, whose secrets change while they run. */
class SecretProofTest {
  private static final Secret OLD = new Secret("the secret of the last record");
  private static final Secret NEW = new Secret("the secret of this record");
  private static final long PROCESS = 7;

  @RegisterExtension final Trial trial = new Trial();

  private final List<Secret> accepted = new CopyOnWriteArrayList<>(List.of(OLD));
  private final BlockingQueue<Connection> admitted = new LinkedBlockingQueue<>();
  private final HostPort address = new HostPort("127.0.0.1", FreePorts.next());

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theAcceptorFindsWhichOfItsCurrentSecretsIsMeant(boolean keyed) throws Exception {
    Rings rings = keyed ? keyed(Trial.KEY) : Rings.tcp();
    listen(rings);
    assertThat(catchThrowable(() -> dial(rings, NEW, address))).matches(Refusal::isOfAnotherSecret);

    accepted.add(NEW);

    for (Secret secret : List.of(NEW, OLD)) {
      Connection connection = dial(rings, secret, address);
      assertThat(trial.own(admitted.take()).secret()).isEqualTo(secret);
      assertThat(connection.ciphers() != null).as("a handshake on one host").isEqualTo(keyed);
    }
  }

  @Test
  void theUsersKeyIsNeededAsWell() {
    listen(keyed(Trial.KEY));

    assertThat(catchThrowable(() -> dial(keyed("another key than that one"), OLD, address)))
        .hasMessageContaining("do not have the same key")
        .matches(thrown -> !Refusal.isOfAnotherSecret(thrown));
  }

  @Test
  void aRecordedProofHoldsNoSecretAndGetsNobodyIn() throws Exception {
    Acceptor acceptor = listen(Rings.tcp());
    Proxy proxy = trial.own(new Proxy(address));
    dial(Rings.tcp(), OLD, proxy.address());
    trial.own(admitted.take());
    byte[] recorded = proxy.recorded(Purpose.Role.MEMBERSHIP).get(0);

    trial.connect(address).getOutputStream().write(recorded);

    Trial.eventually(() -> acceptor.lastRefusal() != null);
    assertThat(admitted).isEmpty();
    assertThat(new String(recorded, ISO_8859_1)).doesNotContain(new String(OLD.reveal()));
  }

  private Acceptor listen(Rings rings) {
    FormingWait waiting = trial.own(new FormingWait(rings.settings(), false));
    Acceptor acceptor =
        trial.own(Acceptor.open(List.of(address), identity(rings), waiting, bytes -> {}));
    acceptor.passMembershipConnectionsTo(admitted::add);
    return acceptor;
  }

  private Connection dial(Rings rings, Secret secret, HostPort at) throws IOException {
    Purpose purpose = new Purpose(Purpose.Role.MEMBERSHIP, 0, PROCESS);
    return trial.own(
        Dialer.greet(at, identity(rings).proving(secret), 0, purpose, Deadline.after(Trial.SOON)));
  }

  private Identity identity(Rings rings) {
    Layout layout =
        new ElasticLayout(
            "file:unused", null, "test", 1, 2, Duration.ZERO, null, new OwnAddress(null, null));
    return Identity.ofElasticMember(rings.settings(), layout, Map.of(), PROCESS, () -> accepted);
  }

  private static Rings keyed(String key) {
    return Rings.tcp().key(key, GroupSettings.Encryption.ALL);
  }
}
