package io.nuvec.distributed.internal.rendezvous;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.config.GroupSettings.Encryption;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.internal.net.Purpose.Role;
import io.nuvec.distributed.internal.util.Encoder;
import io.nuvec.distributed.support.Fuzz;
import io.nuvec.distributed.support.MostlyWaits;
import io.nuvec.distributed.support.Proxy;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A proxy between ranks 0 and 1 damages what they send. */
@MostlyWaits
class TamperingTest {
  private static final int HEADER_BITS = 24 * 8;

  @RegisterExtension final Trial trial = new Trial();

  @Test
  void nothingAlteredOnAnEncryptedLinkIsDelivered() {
    List<UnaryOperator<byte[]>> changes =
        List.of(Proxy.flipBit(3), Proxy.flipBit(40), Proxy.flipBit(-9), Proxy::repeat);
    for (Role role : List.of(Role.DATA, Role.JOIN)) {
      Ranks.each(
          changes,
          change -> {
            Proxied ring = form(Rings.tcp().key(Trial.KEY, Encryption.ALL), 3);
            ring.proxy().alter(Set.of(role), 0, change);
            assertLinkFails(sumUntilFailure(ring.groups()), "altered");
          });
    }
  }

  @Test
  void aResetInACallIsNamedOnEveryRank() {
    Ranks.each(
        List.of(Role.DATA, Role.JOIN),
        role -> {
          Proxied ring = form(Rings.tcp().neighboursOnly(), 5);
          FutureTask<List<Throwable>> summing = Ranks.start(() -> sumUntilFailure(ring.groups()));
          Trial.eventually(
              () -> Communicator.behind(ring.groups().get(0)).recentCalls().size() > 2);
          ring.proxy().reset(role);
          assertLinkFails(Trial.result(summing), "lost its link");
        });
  }

  @ParameterizedTest
  @CsvSource({"ALL, false", "NONE, true"})
  void onlyEncryptionHidesTheData(Encryption encryption, boolean visible) throws IOException {
    Proxied ring = form(Rings.tcp().key(Trial.KEY, encryption), 2);
    String secret = "the weights of the model";
    ring.groups().get(0).send(TypedBuffer.of(secret.getBytes(UTF_8)), 1);
    ring.groups().get(1).recv(TypedBuffer.of(new byte[secret.length()]), 0);

    String seen = new String(ring.proxy().recorded(Role.DATA).get(0), ISO_8859_1);
    assertThat(seen.contains(secret)).isEqualTo(visible);
    assertThat(seen).doesNotContain(Trial.KEY);
  }

  @Test
  void anyDamagedCallHeaderFailsTheCall() {
    Random random = new Random(1);
    Ranks.each(
        random.ints(16, 0, HEADER_BITS).boxed().toList(),
        bit -> {
          Proxied ring = form(Rings.tcp(), 2);
          ring.proxy().alter(Set.of(Role.DATA), 0, Proxy.flipBit(bit));
          assertThat(sumUntilFailure(ring.groups()))
              .hasOnlyElementsOfType(CallMismatchException.class);
        });
  }

  /** The first dozen messages on the proxy are the greetings and every step of forming. */
  @Test
  void anyDamagedStepOfFormingEndsInAGroupOrAnError() {
    Rings rings = Rings.tcp().formTimeout(Duration.ofMillis(1500)).sharedMemory(true);
    Ranks.times(
        40,
        seed -> {
          List<List<HostPort>> hosts = FreePorts.ring(2, 1);
          Proxy proxy = trial.own(new Proxy(hosts.get(1).get(0)));
          proxy.alterContent(EnumSet.allOf(Role.class), seed % 14, body -> Fuzz.mutate(body, seed));
          List<Throwable> failures =
              Ranks.thrown(
                  List.of(0, 1),
                  rank -> trial.own(rings.join(rank, rank == 0 ? proxy.reroute(hosts) : hosts, 0)));
          return assertThat(failures)
              .filteredOn(Objects::nonNull)
              .allMatch(DistributedException.class::isInstance);
        });
  }

  /** The two greetings pass first, so the roll call meets the stranger. */
  @Test
  void aStepOfFormingFromALaterReleaseIsSkipped() throws IOException {
    List<List<HostPort>> hosts = FreePorts.ring(2, 1);
    Proxy proxy = trial.own(new Proxy(hosts.get(1).get(0)));
    AtomicBoolean sent = new AtomicBoolean();
    proxy.alter(Set.of(Role.JOIN), 2, following(new byte[] {15}, sent));

    Trial.assertSums(trial.form(Rings.tcp(), hosts, proxy));
    assertThat(sent).isTrue();
    assertThat(proxy.greeted(Role.JOIN)).isOne();
  }

  /** It goes from rank 0 to rank 3 of six, by whichever way, and so is relayed. */
  @Test
  void anEnvelopeOfALaterReleaseIsSkipped() throws Exception {
    Proxied ring = form(Rings.tcp().neighboursOnly(), 6);

    byte[] envelope =
        new Encoder().u8(32).u16(0).u16(3).u16(6).u8(200).i64(1).bytes(new byte[3]).toBytes();
    AtomicBoolean sent = new AtomicBoolean();
    ring.proxy().alter(Set.of(Role.JOIN), 0, following(envelope, sent));
    Trial.eventually(sent::get);

    // A split's own envelopes pass behind it.
    Trial.assertSums(Ranks.map(ring.groups(), group -> group.split(0, group.rank())));
  }

  private static UnaryOperator<byte[]> following(byte[] message, AtomicBoolean sent) {
    return frame -> {
      byte[] extra = Proxy.frame(message);
      sent.set(true);
      return ByteBuffer.allocate(extra.length + frame.length).put(extra).put(frame).array();
    };
  }

  private Proxied form(Rings rings, int size) throws IOException {
    List<List<HostPort>> hosts = FreePorts.ring(size, 1);
    Proxy proxy = trial.own(new Proxy(hosts.get(1).get(0)));
    List<Group> groups = trial.form(rings, hosts, proxy);
    return new Proxied(proxy, groups);
  }

  private static List<Throwable> sumUntilFailure(List<Group> groups) {
    return Ranks.thrown(
        groups,
        group -> {
          for (int step = 1; !Thread.interrupted(); step++) {
            int[] data = {step, -step};
            group.allSum(data);
            assertThat(data).containsExactly(step * group.size(), -step * group.size());
            Thread.sleep(1);
          }
        });
  }

  private static void assertLinkFails(List<Throwable> thrown, String text) {
    for (Throwable failure : thrown) {
      assertThat(failure)
          .isInstanceOf(PeerFailedException.class)
          .hasMessageContainingAll("rank 0", "rank 1", text);
    }
  }

  private record Proxied(Proxy proxy, List<Group> groups) {}
}
