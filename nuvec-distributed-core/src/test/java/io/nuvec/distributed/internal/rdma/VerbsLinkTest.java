package io.nuvec.distributed.internal.rdma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.sun.management.ThreadMXBean;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.rdma.FakeDevice.Fault;
import io.nuvec.distributed.support.Flow;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Drives both ends of one cable from one thread, so that every interleaving repeats. */
class VerbsLinkTest {
  private static final Duration PATIENCE = Duration.ofMillis(20);

  private final Memory data = Memory.allocate(1 << 20);
  private FakeFabric fabric;
  private FakeDevice nearDevice;
  private FakeDevice farDevice;
  private Link near;
  private Link far;

  @AfterEach
  void close() {
    near.close();
    far.close();
    fabric.assertNoBreachOrLeak();
  }

  @ParameterizedTest
  @CsvSource({
    "MACOS, 4095",
    "MACOS, 100",
    "MACOS, 17",
    "MACOS, 5",
    "MACOS, 4",
    "EARLY_MACOS, 4095",
    "LINUX, 4095",
    "LINUX, 4"
  })
  void carriesBothDirectionsExactlyInAnyInterleaving(Platform platform, int depth)
      throws IOException {
    connect(platform, depth);
    Random random = new Random(depth);
    Flow[] flows = {
      new Flow(near, far, 3 << 20, ByteBuffer::allocate, random),
      new Flow(far, near, 3 << 20, ByteBuffer::allocate, random)
    };

    for (int step = 0; !flows[0].isDone() || !flows[1].isDone(); step++) {
      assertThat(step).as("steps before both directions finish").isLessThan(100_000);
      Flow flow = flows[random.nextInt(2)];
      boolean writing = random.nextBoolean();
      for (int burst = random.nextInt(40); burst >= 0; burst--) {
        step(flow, writing, 1 + random.nextInt(random.nextInt(30) == 0 ? 100_000 : 50));
      }
    }

    flows[0].assertIntact();
    flows[1].assertIntact();
  }

  @Test
  void allocatesNothingPerMessage() throws IOException {
    connect(Platform.MACOS, 4095);
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    exchange(100);

    long before = threads.getCurrentThreadAllocatedBytes();
    exchange(5_000);

    assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(5_000);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          LOSE          | message 2 arrived where 1 was due, so one was lost or overtaken
          OVERTAKE      | message 2 arrived where 1 was due, so one was lost or overtaken
          DAMAGE        | message 1 arrived damaged
          RECEIVE_ERROR | a receive completed with status 1 (wrong length)
          """)
  void deliversWhatCameBeforeAFaultAndNothingAfter(Fault fault, String cause) throws IOException {
    connect(Platform.MACOS, 4095);
    send(near, 1);
    assertThat(near.drain()).isTrue();
    nearDevice.inject(fault);
    send(near, 2);
    send(near, 3);

    assertThat(far.read(data, 0, 100)).isEqualTo(1);
    assertThatIOException().isThrownBy(far::poll).withMessage("on RDMA device far, " + cause);
  }

  @Test
  void deliversARepeatedMessageOnce() throws IOException {
    connect(Platform.MACOS, 4095);
    nearDevice.inject(Fault.REPEAT);
    send(near, 5);

    assertThat(far.read(data, 0, 100)).isEqualTo(5);
    assertThatIOException().isThrownBy(far::poll).withMessageEndingWith("one was repeated");
  }

  @Test
  void aFailedSendFailsTheDrain() throws IOException {
    connect(Platform.MACOS, 4095);
    nearDevice.inject(Fault.SEND_ERROR);
    send(near, 5);

    assertThatIOException().isThrownBy(near::drain).withMessageContaining("send completed with");
  }

  @Test
  void aLostLastMessageShowsAgainstThePeersCount() throws Exception {
    connect(Platform.MACOS, 4095);
    nearDevice.inject(Fault.LOSE);
    send(near, 5);
    far.peerHasSent(near.messagesSent());

    assertThat(far.poll()).isZero();
    outlastPatience();
    assertThat(far.poll()).isZero();
    assertThatIOException().isThrownBy(far::poll).withMessageEndingWith("1 and only 0 arrived");
  }

  @Test
  void lostCreditsFailTheSenderThatWaitsForThem() throws Exception {
    connect(Platform.MACOS, 4);
    while (near.write(data, 0, data.size()) > 0) {
      near.flush();
    }
    farDevice.inject(Fault.LOSE_CREDITS);
    far.consume(far.poll());
    near.peerHasSent(far.messagesSent());

    assertThat(near.write(data, 0, 1)).isZero();
    outlastPatience();
    assertThat(near.write(data, 0, 1)).isZero();
    assertThatIOException()
        .isThrownBy(() -> near.write(data, 0, 1))
        .withMessageContaining("a message was lost");
  }

  @Test
  void aReceiverThatWasIdleFindsNothingLost() throws Exception {
    connect(Platform.MACOS, 4095);
    far.peerHasSent(1);
    assertThat(far.poll()).isZero();
    send(near, 5);
    outlastPatience();

    assertThat(far.read(data, 0, 100)).isEqualTo(5);
    assertThat(far.poll() + far.poll() + far.poll()).isZero();
  }

  @Test
  void whatWasDrainedSurvivesTheSendersClose() throws IOException {
    connect(Platform.MACOS, 4095);
    send(near, 5);

    assertThat(near.drain()).isTrue();
    near.close();

    assertThat(far.read(data, 0, 100)).isEqualTo(5);
  }

  @Test
  void aSendThatNeverCompletesIsNotDrained() throws IOException {
    connect(Platform.MACOS, 4095);
    far.close();
    send(near, 5);

    assertThat(near.drain()).isFalse();
  }

  @Test
  void aClosedLinkNeverReachesTheLibrary() throws IOException {
    connect(Platform.MACOS, 4095);
    near.write(data, 0, 5);
    near.close();

    assertThatIOException().isThrownBy(near::poll).withMessageEndingWith("the link is closed");
    assertThatIOException().isThrownBy(near::flush);
    assertThatIOException().isThrownBy(() -> near.write(data, 0, 1));
  }

  private void connect(Platform platform, int farDepth) {
    fabric = new FakeFabric(platform);
    FakeHost nearHost = fabric.addHost();
    FakeHost farHost = fabric.addHost();
    fabric.cable(nearHost, "near", farHost, "far");
    nearDevice = nearHost.device("near");
    farDevice = farHost.device("far");
    farDevice.grantDepth(farDepth);
    Device one = Device.open(nearHost, "near");
    Device other = Device.open(farHost, "far");
    QueuePair nearEnd = new QueuePair(one, platform.hasReliableQueuePairs());
    QueuePair farEnd = new QueuePair(other, platform.hasReliableQueuePairs());
    near = nearEnd.connect(farEnd.endpoint(), PATIENCE);
    far = farEnd.connect(nearEnd.endpoint(), PATIENCE);
  }

  private void send(Link link, int bytes) throws IOException {
    assertThat(link.write(data, 0, bytes)).isEqualTo(bytes);
    assertThat(link.flush()).isTrue();
  }

  private void exchange(int messages) throws IOException {
    for (long arrived = 0; arrived < 8L * messages; arrived += far.read(data, 0, 8)) {
      near.write(data, 0, 8);
      near.flush();
    }
  }

  private static void outlastPatience() throws InterruptedException {
    Thread.sleep(2 * PATIENCE.toMillis());
  }

  private static void step(Flow flow, boolean writing, int bytes) throws IOException {
    if (!writing) {
      flow.read(bytes);
    } else if (bytes % 3 == 0) {
      flow.flush();
    } else {
      flow.write(bytes);
    }
  }
}
