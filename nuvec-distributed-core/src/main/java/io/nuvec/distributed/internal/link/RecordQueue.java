package io.nuvec.distributed.internal.link;

import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.net.FrameLength;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The records of one direction of a link, on their way through the cipher.
 *
 * <p>The link's thread fills, adds and removes them. Any thread may run the cipher, but only one at
 * a time and only on the oldest record that waits, so each record gets the nonce of its place in
 * the stream. After a failure the cipher never runs again.
 */
final class RecordQueue {
  /** Enough for a step of a ring. */
  static final int CAPACITY = 4;

  private final Transform transform;
  private final ReentrantLock cipher = new ReentrantLock();
  private final Entry[] ring = new Entry[CAPACITY];

  /** The last one used comes first, as it is still in the cache. */
  private final Deque<Entry> spare = new ArrayDeque<>();

  private volatile long added;
  private volatile long transformed;
  private volatile @Nullable Throwable failure;
  private @Nullable Entry filling;
  private long removed;
  private long lastAwaited = -1;

  RecordQueue(Transform transform) {
    this.transform = transform;
    spare.add(new Entry());
  }

  int size() {
    return (int) (added - removed);
  }

  /** The record that {@link #add} will add. */
  Entry filling() {
    if (filling == null) {
      filling = spare.isEmpty() ? new Entry() : spare.pop();
    }
    return filling;
  }

  boolean isFilling() {
    return filling != null && filling.input.end > 0;
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only the link's thread adds.
  void add() {
    ring[(int) (added % CAPACITY)] = filling();
    filling = null;
    added++;
  }

  /**
   * The oldest record once it has been through the cipher, or null if there is none.
   *
   * @param helped leaves the record to a helper, and gives null. If the helper has not begun it by
   *     the next time, this thread does.
   */
  @Nullable Entry first(boolean helped) throws IOException {
    if (removed == transformed && removed < added) {
      if (!helped) {
        cipher.lock();
        transformAndUnlock(removed + 1);
      } else if (lastAwaited == removed) {
        transformIfFree();
      }
      lastAwaited = removed;
    }
    // Read first, so that it cannot overtake a record that came before it.
    Throwable thrown = failure;
    if (removed < transformed) {
      return ring[(int) (removed % CAPACITY)];
    } else if (thrown instanceof IOException altered) {
      throw altered;
    } else if (thrown instanceof Error error) {
      throw error;
    } else if (thrown != null) {
      throw (RuntimeException) thrown;
    }
    return null;
  }

  void removeFirst() {
    Entry record = ring[(int) (removed++ % CAPACITY)];
    record.input.end = 0;
    record.output.start = 0;
    spare.push(record);
  }

  /** Runs the cipher on one record, if one waits and no other thread is at it. */
  boolean transformIfFree() {
    return transformed < added && cipher.tryLock() && transformAndUnlock(added);
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // The lock is held.
  private boolean transformAndUnlock(long limit) {
    try {
      if (transformed >= limit || failure != null) {
        return false;
      }
      Entry record = ring[(int) (transformed % CAPACITY)];
      transform.apply(record.input, record.output);
      transformed++;
      return true;
    } catch (IOException | RuntimeException | Error e) {
      failure = e;
      return false;
    } finally {
      cipher.unlock();
    }
  }

  interface Transform {
    void apply(Bytes input, Bytes output) throws IOException;
  }

  static final class Entry {
    final Bytes input = new Bytes();
    final Bytes output = new Bytes();
  }

  /** In an array, where the JDK's AES-GCM is fastest. */
  static final class Bytes {
    final byte[] array = new byte[FrameLength.BYTES + FrameLength.MAX];
    final Memory memory = Memory.wrap(ByteBuffer.wrap(array));
    int start;
    int end;

    int remaining() {
      return end - start;
    }
  }
}
