package io.nuvec.distributed.internal.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.support.Door;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.io.EOFException;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Random;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectionTest {
  @RegisterExtension final Trial trial = new Trial();

  private Connection sender;
  private Connection receiver;
  private long allocated;

  @BeforeEach
  void connectWithAKey() throws IOException {
    List<List<HostPort>> hosts = FreePorts.ring(2, 1);
    Rings keyed = Rings.tcp().key(Trial.KEY, GroupSettings.Encryption.ALL);
    Door door = trial.own(new Door(keyed, 1, hosts));
    sender = trial.own(trial.own(new Door(keyed, 0, hosts)).dial(1));
    receiver = trial.own(door.accept(0));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 16_368, 16_369, 65_536, Connection.LONGEST_MESSAGE})
  void aMessageUpToTheLimitArrivesWhole(int length) throws IOException {
    byte[] message = new byte[length];
    new Random(length).nextBytes(message);
    sender.send(message);

    assertThat(receive()).isEqualTo(message);
  }

  @Test
  void aMessageThatIsTooLongSpendsNoNonce() throws IOException {
    assertThatIOException()
        .isThrownBy(() -> sender.send(new byte[Connection.LONGEST_MESSAGE + 1]))
        .withMessage("a message has 16777217 bytes, and the limit is 16777216");
    sender.send(new byte[] {7});

    assertThat(receive()).containsExactly(7);
  }

  @Test
  void beforeTheHandshakeTheLimitIsSmall() throws IOException {
    Greeting greeting = receiver.greeting();
    receiver = new Connection(receiver.channel());
    receiver.greeted(greeting);
    sender.send(new byte[20_000]);

    assertThatIOException().isThrownBy(this::receive).withMessageEndingWith("the limit is 16384");
  }

  @Test
  void aLengthAloneTakesLittleMemory() throws IOException {
    ByteBuffer prefix = ByteBuffer.allocate(FrameLength.WIDE_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    sender.channel().write(prefix.putLong(0, FrameLength.encodeWide(Connection.LONGEST_MESSAGE)));
    sender.close();
    var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    ThrowingCallable receiving =
        () -> {
          long before = threads.getCurrentThreadAllocatedBytes();
          try {
            receive();
          } finally {
            allocated = threads.getCurrentThreadAllocatedBytes() - before;
          }
        };

    assertThatIOException().isThrownBy(receiving).isInstanceOf(EOFException.class);
    assertThat(allocated).isLessThan(Connection.LONGEST_MESSAGE / 4);
  }

  private byte[] receive() throws IOException {
    Deadline deadline = Deadline.after(Trial.SOON);
    Decoder message;
    while ((message = receiver.poll()) == null) {
      if (deadline.hasPassed()) {
        throw new AssertionError("no message came");
      }
      if (sender.channel().isOpen()) {
        sender.flush();
      }
    }
    return message.message();
  }
}
