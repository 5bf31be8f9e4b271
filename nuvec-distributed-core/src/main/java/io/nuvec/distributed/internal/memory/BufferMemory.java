package io.nuvec.distributed.internal.memory;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Memory in one byte buffer or, past what one can hold, in several of equal size. */
public final class BufferMemory extends Memory {
  static final int CHUNK_SHIFT = 30;

  private static final int CACHE_LINE = 64;

  /** Up to here a few loads and stores beat setting up a bulk copy. */
  private static final int SHORT_COPY = 24;

  private final Chunk[] chunks;

  /** The only chunk's bytes, if there is but one. Short accesses then skip the search for it. */
  private final @Nullable ByteBuffer only;

  private final int chunkShift;
  private final long base;
  private final long size;
  private final Object owner;
  private final long ownerOffset;

  private BufferMemory(
      Chunk[] chunks, int chunkShift, long base, long size, Object owner, long ownerOffset) {
    this.chunks = chunks;
    only = chunks.length == 1 ? chunks[0].bytes : null;
    this.chunkShift = chunkShift;
    this.base = base;
    this.size = size;
    this.owner = owner;
    this.ownerOffset = ownerOffset;
  }

  @SuppressWarnings("ByteBufferBackingArray") // The array's offset is accounted for.
  static BufferMemory over(ByteBuffer bytes) {
    Object owner = bytes.hasArray() ? bytes.array() : bytes;
    long ownerOffset = (long) bytes.position() + (bytes.hasArray() ? bytes.arrayOffset() : 0);
    Chunk[] chunks = {new Chunk(bytes)};
    return new BufferMemory(chunks, Integer.SIZE - 1, 0, bytes.remaining(), owner, ownerOffset);
  }

  /** Over one run of native memory, of any size. */
  static BufferMemory over(long size, Slicer slicer) {
    Chunk[] chunks = chunksOf(size, CHUNK_SHIFT, slicer);
    return new BufferMemory(chunks, CHUNK_SHIFT, 0, size, chunks[0].bytes, 0);
  }

  static BufferMemory direct(long size, int chunkShift) {
    Chunk[] chunks = chunksOf(size, chunkShift, (offset, length) -> aligned(length));
    return new BufferMemory(chunks, chunkShift, 0, size, chunks, 0);
  }

  private static ByteBuffer aligned(int length) {
    ByteBuffer padded = ByteBuffer.allocateDirect(length + CACHE_LINE);
    return padded.slice(CACHE_LINE - padded.alignmentOffset(0, CACHE_LINE), length);
  }

  private static Chunk[] chunksOf(long size, int shift, Slicer slicer) {
    long chunkSize = 1L << shift;
    Chunk[] chunks = new Chunk[Math.toIntExact(Math.max(1, (size + chunkSize - 1) >> shift))];
    for (int i = 0; i < chunks.length; i++) {
      long offset = i * chunkSize;
      chunks[i] = new Chunk(slicer.slice(offset, (int) Math.min(chunkSize, size - offset)));
    }
    return chunks;
  }

  @Override
  public long size() {
    return size;
  }

  @Override
  public BufferMemory slice(long offset, long bytes) {
    return new BufferMemory(chunks, chunkShift, base + offset, bytes, owner, ownerOffset);
  }

  @Override
  public boolean isReadOnly() {
    return chunks[0].bytes.isReadOnly();
  }

  /** Whether a channel can reach these bytes without a copy. */
  public boolean isDirect() {
    return chunks[0].bytes.isDirect();
  }

  @Override
  public long getBits(long offset, int width) {
    if (only != null) {
      return get(only, (int) (base + offset), width);
    }
    if (room(offset) < width) {
      int half = width / 2;
      return getBits(offset, half) | (getBits(offset + half, half) << (8 * half));
    }
    return get(chunk(offset).bytes, position(offset), width);
  }

  @Override
  public void setBits(long offset, int width, long bits) {
    if (only != null) {
      set(only, (int) (base + offset), width, bits);
    } else if (room(offset) < width) {
      int half = width / 2;
      setBits(offset, half, bits);
      setBits(offset + half, half, bits >>> (8 * half));
    } else {
      set(chunk(offset).bytes, position(offset), width, bits);
    }
  }

  @Override
  boolean copyIfShort(long offset, Memory target, long targetOffset, long bytes) {
    if (bytes < Integer.BYTES
        || bytes > SHORT_COPY
        || only == null
        || !(target instanceof BufferMemory other && other.only != null)) {
      return false;
    }
    int from = (int) (base + offset);
    int to = (int) (other.base + targetOffset);
    // The first, the middle and the last word cover any length, and need no loop.
    if (bytes < Long.BYTES) {
      int last = (int) bytes - Integer.BYTES;
      other.only.putInt(to, only.getInt(from)).putInt(to + last, only.getInt(from + last));
    } else {
      int last = (int) bytes - Long.BYTES;
      other.only.putLong(to, only.getLong(from));
      other.only.putLong(to + last / 2, only.getLong(from + last / 2));
      other.only.putLong(to + last, only.getLong(from + last));
    }
    return true;
  }

  @Override
  void copyRun(long offset, Memory target, long targetOffset, long bytes) {
    if (target instanceof ArrayMemory array) {
      exchange(offset, array, targetOffset, bytes, /* intoArray= */ true);
      return;
    }
    BufferMemory other = (BufferMemory) target;
    if (only != null && other.only != null) {
      other.only.put((int) (other.base + targetOffset), only, (int) (base + offset), (int) bytes);
      return;
    }
    for (long done = 0; done < bytes; ) {
      long from = offset + done;
      long to = targetOffset + done;
      int run = (int) Math.min(bytes - done, Math.min(room(from), other.room(to)));
      other.chunk(to).bytes.put(other.position(to), chunk(from).bytes, position(from), run);
      done += run;
    }
  }

  /**
   * A buffer over as much of a range as one chunk holds, for a channel to read or write. The caller
   * gives it back, so that the next call allocates nothing.
   */
  public ByteBuffer lend(long offset, int bytes) {
    return chunk(offset).borrowCursor(position(offset), (int) Math.min(bytes, room(offset)));
  }

  public void takeBack(long offset, ByteBuffer lent) {
    chunk(offset).returnCursor(lent);
  }

  @Override
  public @Nullable Object segment(long offset, int bytes) {
    Chunk chunk = chunk(offset);
    return isDirect() && bytes <= (chunk.bytes.capacity() & -2) - position(offset)
        ? chunk.segment()
        : null;
  }

  @Override
  public int indexOf(long offset) {
    return position(offset);
  }

  /** Copies to or from an array: whole elements in bulk, and parts of elements byte by byte. */
  void exchange(long offset, ArrayMemory array, long arrayOffset, long bytes, boolean intoArray) {
    int kind = array.kind();
    int shift = array.shift();
    for (long done = 0; done < bytes; ) {
      long here = offset + done;
      long there = arrayOffset + done;
      int count = (int) (Math.min(bytes - done, room(here)) >> shift);
      if (count == 0 || array.within(there) != 0) {
        if (intoArray) {
          copyBytewise(here, array, there, 1);
        } else {
          array.copyBytewise(there, this, here, 1);
        }
        done++;
        continue;
      }
      int at = position(here);
      Buffer view = chunk(here).view(kind, at & ((1 << shift) - 1));
      if (intoArray) {
        ArrayKind.copy(kind, view, at >> shift, array.owner(), array.index(there), count);
      } else {
        ArrayKind.copy(kind, array.owner(), array.index(there), view, at >> shift, count);
      }
      done += (long) count << shift;
    }
  }

  @Override
  Object owner() {
    return owner;
  }

  @Override
  long start() {
    return ownerOffset + base;
  }

  @Override
  int place() {
    return owner instanceof ByteBuffer wrapped && wrapped.isDirect()
        ? (int) (chunks[0].bytes.alignmentOffset(0, CIRCLE) + base) & (CIRCLE - 1)
        : super.place();
  }

  /** The places allow a few distances. One is real if a byte that is flipped here flips there. */
  @Override
  long overlapByAddress(Memory other) {
    if (owner instanceof ByteBuffer && other.owner() instanceof ByteBuffer) {
      long furthestBack = (other.size() + CIRCLE) & -CIRCLE;
      for (long distance = ((other.place() - place()) & (CIRCLE - 1)) - furthestBack;
          distance < size;
          distance += CIRCLE) {
        if (shareAByte(distance, other)
            && isSameByte(Math.max(0, distance), other, Math.max(0, -distance))) {
          return distance;
        }
      }
    }
    return APART;
  }

  private static long get(ByteBuffer bytes, int at, int width) {
    return switch (width) {
      case 8 -> bytes.getLong(at);
      case 4 -> Integer.toUnsignedLong(bytes.getInt(at));
      case 2 -> Short.toUnsignedLong(bytes.getShort(at));
      default -> Byte.toUnsignedLong(bytes.get(at));
    };
  }

  private static void set(ByteBuffer bytes, int at, int width, long bits) {
    switch (width) {
      case 8 -> bytes.putLong(at, bits);
      case 4 -> bytes.putInt(at, (int) bits);
      case 2 -> bytes.putShort(at, (short) bits);
      default -> bytes.put(at, (byte) bits);
    }
  }

  private Chunk chunk(long offset) {
    return chunks[(int) ((base + offset) >> chunkShift)];
  }

  private int position(long offset) {
    return (int) ((base + offset) & ((1L << chunkShift) - 1));
  }

  /** The bytes from an offset to the end of its chunk. */
  private long room(long offset) {
    return (1L << chunkShift) - position(offset);
  }

  /** Gives the buffer for one chunk. */
  interface Slicer {
    ByteBuffer slice(long offset, int bytes);
  }
}
