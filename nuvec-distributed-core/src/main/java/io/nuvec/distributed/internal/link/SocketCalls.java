package io.nuvec.distributed.internal.link;

import io.nuvec.distributed.internal.util.Uninlined;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/** A socket's reads and writes, {@link Uninlined} since the JDK's code for each is long. */
final class SocketCalls {
  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

  private final ByteBuffer[] buffers = {NOTHING, NOTHING};
  private final Uninlined.Step reading;
  private final Uninlined.Step writing;
  private final Uninlined.Step writingBoth;

  SocketCalls(SocketChannel channel) {
    reading = () -> channel.read(buffers[0]) >= 0;
    writing = () -> channel.write(buffers[0]) > 0;
    writingBoth = () -> channel.write(buffers) > 0;
  }

  /** False at the end of the stream. */
  boolean read(ByteBuffer target) throws IOException {
    return call(reading, target, NOTHING);
  }

  void write(ByteBuffer source) throws IOException {
    call(writing, source, NOTHING);
  }

  void write(ByteBuffer first, ByteBuffer second) throws IOException {
    call(writingBoth, first, second);
  }

  private boolean call(Uninlined.Step step, ByteBuffer first, ByteBuffer second)
      throws IOException {
    buffers[0] = first;
    buffers[1] = second;
    try {
      return Uninlined.run(step);
    } finally {
      // They may be the caller's memory.
      buffers[0] = NOTHING;
      buffers[1] = NOTHING;
    }
  }
}
