package io.nuvec.distributed.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OwnAddressTest {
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
          2001:db8::/32        |              | [2001:db8:0:0:0:0:0:7]:0    | [2001:db8:0:0:0:0:0:7]:0
          [2001:db8::7]:7      |              | [2001:db8:0:0:0:0:0:7]:7    | [2001:db8::7]:7
          :7                   |              | 192.0.2.7:7                 | 192.0.2.7:7
          127.0.0.2            |              | 127.0.0.2:0                 | 127.0.0.2:0
          203.0.113.1:7        |              | 0.0.0.0:7                   | 203.0.113.1:7
          gateway.example:7    | 0.0.0.0:8    | 0.0.0.0:8                   | gateway.example:7
          """)
  void choosesWhereToListenAndWhatToAdvertise(
      String advertise, String listen, String bound, String dialled) throws IOException {
    OwnAddress.Choice choice = of(advertise, listen).choose(null, MACHINE);

    assertThat(choice.listen()).hasToString(bound);
    assertThat(choice.advertised()).hasToString(dialled);
  }

  @Test
  void byDefaultItIsTheAddressThatLeadsToTheCoordinator() throws IOException {
    assertThat(OwnAddress.DEFAULT.choose(new HostPort("127.0.0.1", 1), MACHINE).advertised())
        .hasToString("127.0.0.1:0");
  }

  @Test
  void machineWithOnlyLoopbackAdvertisesThat() throws IOException {
    assertThat(OwnAddress.DEFAULT.choose(null, MACHINE.subList(0, 1)).advertised())
        .hasToString("127.0.0.1:0");
  }

  @Test
  void blockIsLookedForAmongThisMachinesInterfaces() throws IOException {
    assertThat(of("127.0.0.0/8", null).choose(null).listen()).hasToString("127.0.0.1:0");
    assertThatThrownBy(() -> of("10.0.0.0/8", null).choose(null, MACHINE))
        .isInstanceOf(IOException.class)
        .hasMessageContainingAll("ring.advertise is '10.0.0.0/8'", "192.0.2.7 on eth0");
  }

  @Test
  void coordinatorKeepsThePortThatTheOthersKnow() throws IOException {
    HostPort known = new HostPort("127.0.0.1", 7);

    assertThat(OwnAddress.DEFAULT.chooseAt(known)).isEqualTo(new OwnAddress.Choice(known, known));
    assertThat(of(null, "0.0.0.0").chooseAt(known))
        .isEqualTo(new OwnAddress.Choice(new HostPort("0.0.0.0", 7), known));
  }

  private static OwnAddress of(String advertise, String listen) {
    RawSettings raw = new RawSettings();
    if (advertise != null) {
      raw.set(Setting.RING_ADVERTISE, advertise, "the test");
    }
    if (listen != null) {
      raw.set(Setting.RING_LISTEN, listen, "the test");
    }
    return OwnAddress.of(raw);
  }

  private static LocalAddress local(String name, String address) {
    return new LocalAddress(name, AddressParser.literal(address).orElseThrow());
  }
}
