package io.nuvec.distributed.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.rdma.FakeFabric;
import io.nuvec.distributed.internal.rdma.FakeHost;
import io.nuvec.distributed.internal.rdma.Platform;
import java.net.InetAddress;
import java.util.List;
import org.junit.jupiter.api.Test;

class RdmaDeviceTest {
  @Test
  void listsEachDeviceWithItsStateAndAddressAndKeepsNoneOpen() {
    FakeFabric fabric = new FakeFabric(Platform.MACOS);
    FakeHost host = fabric.addHost();
    fabric.cable(host, "rdma_en2", host, "rdma_en3");
    fabric.cable(host, "rdma_en4", host, "rdma_en5");
    host.failAfter(0);
    host.device("rdma_en3").moveGidTo(2);
    host.device("rdma_en4").takePortDown();
    host.device("rdma_en5").removeAddress();

    List<RdmaDevice> devices = RdmaDevice.list(host);

    assertThat(devices)
        .map(RdmaDevice::toString)
        .containsExactly(
            "rdma_en2: UNKNOWN, no IPv4 GID",
            "rdma_en3: ACTIVE, GID ::ffff:127.0.0.2 at index 2",
            "rdma_en4: DOWN, GID ::ffff:127.0.0.3 at index 1",
            "rdma_en5: ACTIVE, no IPv4 GID");
    assertThat(devices.get(1).ipv4Address().map(InetAddress::getHostAddress)).hasValue("127.0.0.2");
    assertThat(devices.get(1).gidIndex()).hasValue(2);
    assertThat(devices.get(3).ipv4Address()).isEmpty();
    assertThat(devices.get(3).gidIndex()).isEmpty();
    fabric.assertNoBreachOrLeak();
  }
}
