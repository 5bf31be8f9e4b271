package io.nuvec.distributed.internal.link;

import static io.nuvec.distributed.internal.link.BlockPool.BLOCKS;
import static io.nuvec.distributed.internal.link.BlockPool.NO_BLOCK;

import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.util.Uninlined;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/**
 * A link between two processes on one host, in memory that both map.
 *
 * <p>Each side fills a ring of cells. A cell is one cache line: a stamp and a few bytes, so that a
 * small message and the news of it arrive together. More bytes go in a block, which the stamp
 * names, from its {@link BlockPool}.
 *
 * <p>A rank about to sleep says so in the memory, and the other wakes it with a byte on their
 * socket, whose end also tells of a death.
 */
public final class SharedMemoryLink implements Link {
  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  /** Two cache lines, as processors fetch them in pairs. */
  private static final int APART = 128;

  private static final int CELLS = 64;

  /** Telling the writer of each cell consumed would cost a fence for every message. */
  private static final int CELLS_PER_REPORT = CELLS / 4;

  private static final int STAMP = Long.BYTES;
  private static final int INLINE = 64 - STAMP;

  /** Holds a whole step of a ring, so that each step is written where the last was just read. */
  public static final int BLOCK = 128 * 1024;

  // What each side writes. RETURNED has a bit for each block, flipped as that block is handed back.
  private static final int CONSUMED = 0;
  private static final int RETURNED = APART;
  private static final int SLEEPS_FOR = 2 * APART;
  private static final int FIRST_CELL = 3 * APART;
  private static final int HALF = FIRST_CELL + CELLS * APART;
  private static final int FIRST_BLOCK = 2 * HALF;

  // A stamp, from its lowest bit: bytes in the block, the block, bytes in the cell, its number.
  private static final int BLOCK_SHIFT = 20;
  private static final int INLINE_SHIFT = 26;
  private static final int NUMBER_SHIFT = 32;
  private static final int SIX_BITS = 63;

  private static final long DATA = 1;
  private static final long ROOM = 2;

  /** The size of the memory that a link needs, zeroed. */
  static final int BYTES = FIRST_BLOCK + BLOCKS * BLOCK;

  private static final ByteBuffer NO_MEMORY = ByteBuffer.allocate(0);

  private final SocketChannel doorbell;
  private final ByteBuffer chime = ByteBuffer.allocate(64);
  private final Uninlined.Step waking = this::wakePeer;
  private final int mine;
  private final int theirs;
  private final BlockPool blocks;
  private @Nullable SharedMapping mapping;
  private ByteBuffer words;
  private Memory memory;
  private long returned;

  private long published;
  private long knownConsumed;
  private int inlineFilled;
  private int writeBlock = NO_BLOCK;
  private int blockFilled;

  private long consumed;
  private int readBlock = NO_BLOCK;
  private int blockUnseen;
  private int windowStart;
  private int windowEnd;
  private boolean chimed;
  private @Nullable IOException end;

  SharedMemoryLink(SharedMapping mapping, SocketChannel doorbell) {
    boolean firstHalf = mapping.side == SharedMapping.Side.CREATOR;
    this.mapping = mapping;
    words = mapping.bytes;
    memory = Memory.wrap(words);
    this.doorbell = doorbell;
    mine = firstHalf ? 0 : HALF;
    theirs = HALF - mine;
    blocks = new BlockPool(/* even= */ firstHalf);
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
    if (!hasFreeCell()) {
      return 0;
    }
    if (writeBlock == NO_BLOCK && bytes <= INLINE - inlineFilled) {
      source.copyTo(offset, memory, cell(mine, published) + STAMP + inlineFilled, bytes);
      inlineFilled += (int) bytes;
      return bytes;
    }
    return writeToBlock(source, offset, bytes);
  }

  /** The block that the window is in becomes the one that is written to. */
  @Override
  public boolean writeOverWindow() {
    boolean possible =
        BlockPool.roams(readBlock)
            && windowStart == startOf(readBlock)
            && writeBlock == NO_BLOCK
            && hasFreeCell();
    if (possible) {
      writeBlock = readBlock;
      readBlock = NO_BLOCK;
    }
    return possible;
  }

  @Override
  public boolean flush() throws IOException {
    if (inlineFilled + blockFilled > 0) {
      int contents =
          blockFilled | ((writeBlock & SIX_BITS) << BLOCK_SHIFT) | (inlineFilled << INLINE_SHIFT);
      long stamp = ((published + 1) << NUMBER_SHIFT) | Integer.toUnsignedLong(contents);
      WORD.setVolatile(words, cell(mine, published++), stamp);
      inlineFilled = 0;
      writeBlock = NO_BLOCK;
      blockFilled = 0;
      wakePeerFor(DATA);
      claimNextCell();
    }
    return true;
  }

  @Override
  public int poll() throws IOException {
    if (windowStart == windowEnd) {
      int cell = cell(theirs, consumed);
      long stamp = (long) WORD.getVolatile(words, cell);
      if ((int) (stamp >>> NUMBER_SHIFT) == (int) (consumed + 1) && stamp != 0) {
        open(cell, (int) stamp);
      } else if (end != null) {
        throw end;
      }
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
  public void consume(int bytes) throws IOException {
    windowStart += bytes;
    if (bytes == 0 || windowStart < windowEnd) {
      return;
    }
    if (blockUnseen > 0) {
      showBlock();
      return;
    }
    boolean handedBack = readBlock != NO_BLOCK && !blocks.keep(readBlock);
    if (handedBack) {
      returned ^= 1L << readBlock;
      WORD.setRelease(words, mine + RETURNED, returned);
    }
    if (++consumed % CELLS_PER_REPORT == 0 || handedBack) {
      WORD.setVolatile(words, mine + CONSUMED, consumed);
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
    answerDoorbell();
  }

  /** The memory cannot break, but the socket that wakes a sleeper can. */
  @Override
  public boolean tend(Pulse pulse) throws IOException {
    answerDoorbell();
    if (end != null) {
      throw end;
    }
    if (pulse == Pulse.KEEP_ALIVE) {
      ringDoorbell();
    }
    boolean heard = chimed;
    chimed = false;
    return heard;
  }

  @Override
  public boolean drain() {
    return true;
  }

  @Override
  public void close() {
    SharedMapping held = mapping;
    if (held != null) {
      // Whoever keeps a closed group must not keep its memory mapped, nor touch an emptied file.
      mapping = null;
      words = NO_MEMORY;
      memory = Memory.wrap(NO_MEMORY);
      held.release();
    }
    Sockets.closeQuietly(doorbell);
  }

  private boolean hasFreeCell() {
    if (published - knownConsumed == CELLS) {
      knownConsumed = (long) WORD.getVolatile(words, theirs + CONSUMED);
    }
    return published - knownConsumed < CELLS;
  }

  /** Takes the line from the peer's cache now, so that the next message need not wait for it. */
  private void claimNextCell() {
    if (published - knownConsumed < CELLS) {
      words.putLong(cell(mine, published) + STAMP, 0);
    }
  }

  private int writeToBlock(Memory source, long offset, long bytes) throws IOException {
    if (writeBlock == NO_BLOCK) {
      writeBlock = takeBlock();
      if (writeBlock == NO_BLOCK) {
        return 0;
      }
    }
    int count = (int) Math.min(bytes, BLOCK - blockFilled);
    source.copyTo(offset, memory, startOf(writeBlock) + blockFilled, count);
    blockFilled += count;
    if (blockFilled == BLOCK) {
      flush();
    }
    return count;
  }

  private int takeBlock() {
    int block = blocks.takeRoaming();
    return block != NO_BLOCK
        ? block
        : blocks.takeOwn((long) WORD.getVolatile(words, theirs + RETURNED));
  }

  private void open(int cell, int contents) throws IOException {
    int inline = contents >>> INLINE_SHIFT;
    blockUnseen = contents & ((1 << BLOCK_SHIFT) - 1);
    readBlock = blockUnseen == 0 ? NO_BLOCK : (contents >> BLOCK_SHIFT) & SIX_BITS;
    if (inline > INLINE || blockUnseen > BLOCK || readBlock >= BLOCKS) {
      throw new IOException("the shared memory was overwritten");
    }
    windowStart = cell + STAMP;
    windowEnd = windowStart + inline;
    if (inline == 0) {
      showBlock();
    }
  }

  private void showBlock() {
    windowStart = startOf(readBlock);
    windowEnd = windowStart + blockUnseen;
    blockUnseen = 0;
  }

  private static int startOf(int block) {
    return FIRST_BLOCK + block * BLOCK;
  }

  private static int cell(int half, long number) {
    return half + FIRST_CELL + (int) (number & (CELLS - 1)) * APART;
  }

  /**
   * Follows a volatile store, as the peer's last look follows its own: so either it sees that
   * store, or this sees that it sleeps.
   */
  private void wakePeerFor(long event) throws IOException {
    if (((long) WORD.getVolatile(words, theirs + SLEEPS_FOR) & event) != 0) {
      Uninlined.run(waking);
    }
  }

  private boolean wakePeer() {
    WORD.setVolatile(words, theirs + SLEEPS_FOR, 0L);
    ringDoorbell();
    return true;
  }

  private void ringDoorbell() {
    try {
      doorbell.write(chime.clear().limit(1));
    } catch (IOException e) {
      // What the peer published before it went can still be read.
      end = e;
    }
  }

  private void answerDoorbell() {
    try {
      int read = doorbell.read(chime.clear());
      chimed |= read > 0;
      if (read < 0) {
        end = Sockets.ended();
      }
    } catch (IOException e) {
      end = e;
    }
  }
}
