package io.nuvec.distributed.internal.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.ConfigAccess;
import io.nuvec.distributed.internal.config.ElasticLayout;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.OwnAddress;
import io.nuvec.distributed.internal.config.Selection;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AdvertisedAddressTest {
  private static final List<LocalAddress> MACHINE =
      List.of(
          local("lo", "127.0.0.1"),
          local("bridge0", "169.254.0.9"),
          local("eth0", "192.0.2.7"),
          local("enP1", "198.51.100.7"),
          local("enP1", "2001:db8::7"));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # ring.advertise     | ring.listen  | binds                       | others dial
                               |              | 192.0.2.7:0                 | 192.0.2.7:0
                               | 0.0.0.0:7    | 0.0.0.0:7                   | 192.0.2.7:0
                               | 198.51.100.7 | 198.51.100.7:0              | 198.51.100.7:0
          198.51.100.7         |              | 198.51.100.7:0              | 198.51.100.7:0
          enP1                 |              | 198.51.100.7:0              | 198.51.100.7:0
          enP1:7               |              | 198.51.100.7:7              | 198.51.100.7:7
          198.51.96.0/20       |              | 198.51.100.7:0              | 198.51.100.7:0
          198.51.100.1/24:7    |              | 198.51.100.7:7              | 198.51.100.7:7
          2001:db8::/32        | ::           | [::]:0                      | [2001:db8:0:0:0:0:0:7]:0
          :7                   |              | 192.0.2.7:7                 | 192.0.2.7:7
          127.0.0.2            |              | 127.0.0.2:0                 | 127.0.0.2:0
          203.0.113.1:7        |              | 0.0.0.0:7                   | 203.0.113.1:7
          gateway.example:7    | 0.0.0.0:8    | 0.0.0.0:8                   | gateway.example:7
          """)
  void choosesWhereToListenAndWhatToAdvertise(
      String advertise, String listen, String bound, String dialled) throws IOException {
    AdvertisedAddress choice = AdvertisedAddress.choose(of(advertise, listen), null, MACHINE);

    assertThat(choice.listen()).hasToString(bound);
    assertThat(choice.advertised()).hasToString(dialled);
  }

  @Test
  void byDefaultItIsTheAddressThatLeadsToTheCoordinator() throws IOException {
    assertThat(
            AdvertisedAddress.choose(of(null, null), new HostPort("127.0.0.1", 1), MACHINE)
                .advertised())
        .hasToString("127.0.0.1:0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"docker0", "br-0123456789ab", "virbr0", "cni0", "bridge100"})
  void aNetworkInsideTheHostIsAdvertisedOnlyIfItIsAskedFor(String bridge) throws IOException {
    List<LocalAddress> machine = List.of(local(bridge, "172.17.0.1"), local("br0", "192.0.2.7"));

    assertThat(AdvertisedAddress.choose(of(null, null), null, machine).advertised())
        .hasToString("192.0.2.7:0");
    assertThat(AdvertisedAddress.choose(of(bridge, null), null, machine).advertised())
        .hasToString("172.17.0.1:0");
  }

  @Test
  void machineWithOnlyLoopbackAdvertisesThat() throws IOException {
    assertThat(AdvertisedAddress.choose(of(null, null), null, MACHINE.subList(0, 1)).advertised())
        .hasToString("127.0.0.1:0");
  }

  @Test
  void blockIsLookedForAmongThisMachinesInterfaces() throws IOException {
    assertThat(AdvertisedAddress.choose(of("127.0.0.0/8", null), null).listen())
        .hasToString("127.0.0.1:0");
    assertThatThrownBy(() -> AdvertisedAddress.choose(of("10.0.0.0/8", null), null, MACHINE))
        .isInstanceOf(IOException.class)
        .hasMessageContainingAll("ring.advertise is '10.0.0.0/8'", "192.0.2.7 on eth0");
  }

  @Test
  void coordinatorKeepsThePortThatTheOthersKnow() throws IOException {
    HostPort known = new HostPort("127.0.0.1", 7);

    assertThat(AdvertisedAddress.ofCoordinator(of(null, null), known))
        .isEqualTo(new AdvertisedAddress(known, known));
    assertThat(AdvertisedAddress.ofCoordinator(of(null, "0.0.0.0"), known))
        .isEqualTo(new AdvertisedAddress(new HostPort("0.0.0.0", 7), known));
    assertThat(AdvertisedAddress.ofCoordinator(of("127.0.0.2", null), known))
        .isEqualTo(new AdvertisedAddress(new HostPort("0.0.0.0", 7), new HostPort("127.0.0.2", 7)));
  }

  private static OwnAddress of(String advertise, String listen) {
    Map<String, String> settings = new HashMap<>(Map.of("nuvec.distributed.elastic.store", "jdbc"));
    settings.put("nuvec.distributed.ring.advertise", advertise);
    settings.put("nuvec.distributed.ring.listen", listen);
    Selection selection =
        ConfigAccess.of(GroupConfig.from(settings::get)).select(true, Backend.RING);
    return ((ElasticLayout) ((Selection.Chosen) selection).layout()).ownAddress();
  }

  private static LocalAddress local(String name, String literal) {
    return new LocalAddress(name, new InetSocketAddress(literal, 0).getAddress());
  }
}
