package io.nuvec.distributed.internal.rdma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.rdma.FakeHost.Context;
import io.nuvec.distributed.support.Ranks;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How a process finds, keeps and shares a device. */
class DeviceTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  private final FakeFabric fabric = new FakeFabric(Platform.LINUX);
  private final FakeHost host = fabric.addHost();
  private final FakeHost farHost = fabric.addHost();

  @BeforeEach
  void cable() {
    fabric.cable(host, "near", farHost, "far");
  }

  @AfterEach
  void leaksNothing() {
    fabric.assertNoBreachOrLeak();
  }

  @Test
  void keepsItsContextAndRegionThroughAPortThatGoesDown() throws IOException {
    linkAndSend(1);
    List<Context> contexts = fabric.all(Context.class, host.device("near"));
    host.device("near").takePortDown();
    assertThatExceptionOfType(GroupUnavailableException.class).isThrownBy(() -> linkAndSend(1));
    host.device("near").bringPortUp();
    host.device("near").moveGidTo(3);

    linkAndSend(1);

    assertThat(fabric.all(Context.class, host.device("near"))).hasSize(1).isEqualTo(contexts);
    assertThat(fabric.all(FakeHost.Region.class, host.device("near"))).hasSize(1);
  }

  @Test
  void abandonsADeadContextAndOpensAnother() throws IOException {
    linkAndSend(1);
    host.killContexts("near");

    linkAndSend(1);
    linkAndSend(1);

    assertThat(fabric.all(Context.class, host.device("near"))).hasSize(2);
  }

  @Test
  void threadsPostWhileOthersReplaceTheirQueuePairs() {
    Ranks.each(
        List.of(1, 20, 200),
        messages -> {
          for (int round = 0; round < 100; round++) {
            linkAndSend(messages);
          }
        });

    assertThat(fabric.all(Context.class, host.device("near"))).hasSize(1);
  }

  @Test
  void memoryNeverCrossesTheBoundary() {
    long boundary = 2L * Region.BYTES;
    List<NativeBlock> blocks = Stream.generate(() -> Region.allocate(boundary)).limit(20).toList();

    assertThat(blocks).allMatch(block -> block.address % boundary + Region.BYTES <= boundary);
  }

  @ParameterizedTest
  @CsvSource({", 2", "1, 1", "2, 2"})
  void prefersRoceV2UnlessAnIndexIsChosen(Integer chosen, int used) {
    host.device("near").listAddressAgainAsRoceV2(2);
    Device device =
        Device.open(host, "near", chosen == null ? OptionalInt.empty() : OptionalInt.of(chosen));

    try (QueuePair near = new QueuePair(device, true);
        QueuePair far = new QueuePair(Device.open(farHost, "far"), true)) {
      near.connect(far.endpoint(), TIMEOUT);

      assertThat(fabric.all(FakeQueuePair.class, host.device("near")).get(0).gidIndex)
          .isEqualTo(used);
    }
  }

  @ParameterizedTest
  @CsvSource({"0", "200"})
  void aChosenIndexWithNoIpv4GidNamesTheSetting(int index) {
    assertThatExceptionOfType(DistributedConfigurationException.class)
        .isThrownBy(() -> Device.open(host, "near", OptionalInt.of(index)))
        .withMessageContainingAll("jaccl.gid-index is " + index, "near has no IPv4 GID");
  }

  @ParameterizedTest
  @CsvSource({"1, /dev/infiniband", "12, out of memory", "38, modprobe ib_uverbs", "5, rdma link"})
  void theAdviceForAFailedListingFollowsErrno(int errno, String advice) {
    host.refuseListing(errno);

    assertThatExceptionOfType(DistributedConfigurationException.class)
        .isThrownBy(() -> Device.open(host, "near"))
        .withMessageContainingAll("(errno " + errno + ")", advice);
  }

  @Test
  void aKernelWithoutRdmaListsNoDevicesButARefusalIsAnError() {
    host.refuseListing(Platform.LINUX.enosys());
    assertThat(host.deviceNames()).isEmpty();

    host.refuseListing(1);
    assertThatExceptionOfType(DistributedConfigurationException.class)
        .isThrownBy(() -> host.deviceNames());
  }

  private void linkAndSend(int messages) throws IOException {
    try (QueuePair near = new QueuePair(Device.open(host, "near"), true);
        QueuePair far = new QueuePair(Device.open(farHost, "far"), true)) {
      Link writer = near.connect(far.endpoint(), TIMEOUT);
      Link reader = far.connect(near.endpoint(), TIMEOUT);
      Memory word = Memory.allocate(Long.BYTES);
      for (long message = 0; message < messages; message++) {
        word.setBits(0, Long.BYTES, message);
        assertThat(writer.write(word, 0, Long.BYTES)).isEqualTo(Long.BYTES);
        writer.flush();
        word.clear(0, Long.BYTES);
        assertThat(reader.read(word, 0, Long.BYTES)).isEqualTo(Long.BYTES);
        assertThat(word.getBits(0, Long.BYTES)).isEqualTo(message);
      }
    }
  }
}
