package io.nuvec.distributed.faults;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.net.FrameLength;
import io.nuvec.distributed.support.Trial;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a stranger announces takes no memory until it has arrived. */
class GreetingFloodIT {
  private static final byte[] MAGIC = HexFormat.of().parseHex("896e75766563d1570b3a9c64e2f81b47");

  @RegisterExtension final Trial trial = new Trial();

  /** The first length is over the limit, and the second is just within it. */
  @ParameterizedTest
  @CsvSource({"65535, 64m", "16384, 16m"})
  void connectionsThatAnnounceALargeGreetingAndStopFillNoHeap(int length, String heap)
      throws Exception {
    Cluster cluster = trial.own(new Cluster(2, /* sharedMemory= */ false));
    cluster.jvmOptions(0, "-XX:+ExitOnOutOfMemoryError -Xmx" + heap).start(0);
    ByteBuffer opening =
        ByteBuffer.allocate(MAGIC.length + FrameLength.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    opening.put(MAGIC).putInt(FrameLength.encode(length));

    HostPort address = cluster.address(0);
    // This one waits until the rank listens.
    trial.connect(address);
    for (int i = 0; i < 1100; i++) {
      trial
          .own(new Socket(address.host(), address.port()))
          .getOutputStream()
          .write(opening.array());
    }

    cluster.start(1);
    cluster.awaitWorkingAtFirstAttempt();
  }
}
