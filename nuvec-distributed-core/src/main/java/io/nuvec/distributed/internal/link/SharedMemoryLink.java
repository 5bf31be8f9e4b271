package io.nuvec.distributed.internal.link;

import io.nuvec.distributed.internal.memory.Memory;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/**
 * A link between two processes on one host: a ring of slots each way in memory that both map.
 *
 * <p>A slot starts with a stamp that holds its number and length, so a small message and the news
 * of it share a cache line. A rank about to sleep says so in the memory, and the other wakes it
 * with a byte on their socket, whose end also tells of a death.
 */
public final class SharedMemoryLink implements Link {
  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  /** Two cache lines, as processors fetch them in pairs. */
  private static final int APART = 128;

  private static final int SLOTS = Integer.getInteger("tune.slots", 16);
  private static final int STAMP = Long.BYTES;
  private static final int PAYLOAD = Integer.getInteger("tune.payload", 32 * 1024) + APART - STAMP;
  private static final int SLOT = STAMP + PAYLOAD;

  // Each side's half: the slots it has consumed, what it sleeps for, and the slots it fills.
  private static final int CONSUMED = 0;
  private static final int SLEEPS_FOR = APART;
  private static final int FIRST_SLOT = 2 * APART;
  private static final int HALF = FIRST_SLOT + SLOTS * SLOT;

  private static final long DATA = 1;
  private static final long ROOM = 2;

  /** The size of the memory that a link needs, zeroed. */
  static final int BYTES = 2 * HALF;

  private final ByteBuffer words;
  private final Memory memory;
  private final SocketChannel doorbell;
  private final ByteBuffer chime = ByteBuffer.allocate(64);
  private final int mine;
  private final int theirs;

  private long published;
  private long knownConsumed;
  private int filled;

  private long consumed;
  private int windowStart;
  private int windowEnd;
  private @Nullable IOException end;

  SharedMemoryLink(ByteBuffer shared, boolean firstHalf, SocketChannel doorbell) {
    words = shared;
    memory = Memory.wrap(shared);
    this.doorbell = doorbell;
    mine = firstHalf ? 0 : HALF;
    theirs = HALF - mine;
  }

  @Override
  public String transport() {
    return "shm";
  }

  @Override
  public long write(Memory source, long offset, long bytes) throws IOException {
    if (end != null) {
      throw end;
    }
    if (published - knownConsumed == SLOTS) {
      knownConsumed = (long) WORD.getVolatile(words, theirs + CONSUMED);
      if (published - knownConsumed == SLOTS) {
        return 0;
      }
    }
    int count = (int) Math.min(bytes, PAYLOAD - filled);
    source.copyTo(offset, memory, slot(mine, published) + STAMP + filled, count);
    filled += count;
    if (filled == PAYLOAD) {
      flush();
    }
    return count;
  }

  @Override
  public boolean flush() {
    if (filled > 0) {
      WORD.setVolatile(words, slot(mine, published), ((published + 1) << 32) | filled);
      published++;
      filled = 0;
      wakePeerFor(DATA);
    }
    return true;
  }

  @Override
  public int poll() throws IOException {
    if (windowStart == windowEnd) {
      int slot = slot(theirs, consumed);
      long stamp = (long) WORD.getVolatile(words, slot);
      if ((int) (stamp >>> 32) != (int) (consumed + 1) || stamp == 0) {
        if (end != null) {
          throw end;
        }
        return 0;
      }
      int length = (int) stamp;
      if (length <= 0 || length > PAYLOAD) {
        throw new IOException("the shared memory was overwritten");
      }
      windowStart = slot + STAMP;
      windowEnd = windowStart + length;
    }
    return windowEnd - windowStart;
  }

  @Override
  public Memory window() {
    return memory;
  }

  @Override
  public long windowOffset() {
    return windowStart;
  }

  @Override
  public void consume(int bytes) {
    windowStart += bytes;
    if (bytes > 0 && windowStart == windowEnd) {
      WORD.setVolatile(words, mine + CONSUMED, ++consumed);
      wakePeerFor(ROOM);
    }
  }

  @Override
  public void prepareSleep(Sleeper sleeper, boolean reading, boolean writing) throws IOException {
    WORD.setVolatile(words, mine + SLEEPS_FOR, (reading ? DATA : 0) | (writing ? ROOM : 0));
    sleeper.wakeOn(doorbell, SelectionKey.OP_READ);
  }

  @Override
  public void endSleep() {
    WORD.setVolatile(words, mine + SLEEPS_FOR, 0L);
    try {
      if (doorbell.read(chime.clear()) < 0) {
        end = Sockets.ended();
      }
    } catch (IOException e) {
      end = e;
    }
  }

  @Override
  public boolean drain() {
    return true;
  }

  @Override
  public void close() {
    Sockets.closeQuietly(doorbell);
  }

  private static int slot(int half, long number) {
    return half + FIRST_SLOT + (int) (number & (SLOTS - 1)) * SLOT;
  }

  /**
   * Follows a volatile store, as the peer's last look follows its own: so either it sees that
   * store, or this sees that it sleeps.
   */
  private void wakePeerFor(long event) {
    if (((long) WORD.getVolatile(words, theirs + SLEEPS_FOR) & event) != 0) {
      WORD.setVolatile(words, theirs + SLEEPS_FOR, 0L);
      try {
        doorbell.write(chime.clear().limit(1));
      } catch (IOException e) {
        // What the peer published before it went can still be read.
        end = e;
      }
    }
  }
}
