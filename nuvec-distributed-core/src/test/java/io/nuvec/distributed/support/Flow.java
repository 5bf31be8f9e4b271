package io.nuvec.distributed.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.memory.Memory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Random;
import java.util.function.IntFunction;

/** Random bytes on their way from one end of a link to the other. */
public final class Flow {
  private final Link writer;
  private final Link reader;
  private final ByteBuffer sent;
  private final ByteBuffer received;
  private final Memory source;
  private final Memory target;
  private long written;
  private long read;

  public Flow(Link writer, Link reader, int size, IntFunction<ByteBuffer> allocate, Random random) {
    this.writer = writer;
    this.reader = reader;
    byte[] bytes = new byte[size];
    random.nextBytes(bytes);
    sent = allocate.apply(size).put(0, bytes);
    received = allocate.apply(size);
    source = Memory.wrap(sent);
    target = Memory.wrap(received);
  }

  /** Returns how many bytes the link took. */
  public int write(int most) throws IOException {
    long taken = writer.write(source, written, Math.min(most, source.size() - written));
    written += taken;
    return (int) taken;
  }

  public void flush() throws IOException {
    writer.flush();
  }

  public int writeAndFlush(int most) throws IOException {
    int taken = write(most);
    flush();
    return taken;
  }

  public void read(int most) throws IOException {
    read += reader.read(target, read, Math.min(most, target.size() - read));
  }

  public boolean isDone() {
    return read == target.size();
  }

  public void assertIntact() {
    assertThat(received.mismatch(sent)).as("the first wrong byte").isEqualTo(-1);
  }
}
