package io.nuvec.distributed.internal.link;

import io.nuvec.distributed.internal.memory.Memory;
import java.io.IOException;

/**
 * An ordered, two-way byte stream to one peer. No method blocks or, once warm, allocates.
 *
 * <p>One thread at a time drives a link, and between calls only to {@link #tend} it. An {@link
 * IOException} ends the link, and its message is a clause that says why.
 */
public interface Link {
  /**
   * The unit of large steps. With our headers it just fits the largest packet that Linux passes
   * through its TCP stack, where a full 64 KiB would cost a second, nearly empty one.
   */
  int PACKET = 64 * 1024 - 512;

  /** What carries the bytes, as health shows it. */
  String transport();

  /**
   * Takes as many of the bytes as fit now, and returns how many. It may hold them back until {@link
   * #flush}, so that a header and a small payload travel together.
   */
  long write(Memory source, long offset, long bytes) throws IOException;

  /** Sends on what is held back. True once all that was written will arrive without more help. */
  boolean flush() throws IOException;

  /**
   * How many received bytes lie in {@link #window} from {@link #windowOffset}, looking for more if
   * there are none. They may end anywhere, also inside an element.
   */
  int poll() throws IOException;

  /** Holds the received bytes, so that they can be reduced without a copy. */
  Memory window();

  long windowOffset();

  /** Discards bytes from the start of the window, at most as many as {@link #poll} gave. */
  void consume(int bytes) throws IOException;

  /**
   * Has the next writes replace the bytes of the window, from its start, if the link can do that
   * now. It then takes as many as {@link #poll} gave. The caller must read each byte before it
   * writes the one that replaces it, and must not flush until it has read them all.
   */
  default boolean writeOverWindow() {
    return false;
  }

  /** Moves up to {@code bytes} received bytes to the target, and returns how many. */
  default long read(Memory target, long offset, long bytes) throws IOException {
    int count = (int) Math.min(poll(), bytes);
    if (count > 0) {
      window().copyTo(windowOffset(), target, offset, count);
      consume(count);
    }
    return count;
  }

  /**
   * Asks the sleeper to wake when there is something to read, or room to write. The caller then
   * tries once more before it sleeps, so a link need not check for what has just happened.
   */
  void prepareSleep(Sleeper sleeper, boolean reading, boolean writing) throws IOException;

  /** Undoes {@link #prepareSleep}, whether or not the thread slept. */
  default void endSleep() throws IOException {}

  /**
   * Keeps the link in use and looks whether it still works, between calls or between the steps of
   * one. It may move the {@link #window}. Links on MLX's wire are not tended.
   *
   * @return false if nothing has arrived since the last time, although something could have
   */
  default boolean tend(Pulse pulse) throws IOException {
    return true;
  }

  /**
   * Throws if the hardware says that the cable is out. Safe beside a call, but not beside {@link
   * #close}.
   */
  default void checkCable() throws IOException {}

  /** On a link that can lose messages, how many it has sent. Safe from any thread. */
  default long messagesSent() {
    return 0;
  }

  /** Tells the link the peer's {@link #messagesSent}, from a heartbeat. Safe from any thread. */
  default void peerHasSent(long messages) {}

  /**
   * Ends the output after the last call. Called repeatedly, for a bounded time, until it says that
   * closing can no longer lose what was flushed.
   */
  boolean drain() throws IOException;

  /** Releases everything. Idempotent, and never called while another thread drives the link. */
  void close();

  /** What {@link #tend} sends. */
  enum Pulse {
    NONE,
    KEEP_ALIVE,
    /** The peer has said goodbye, and waits to know that nothing more is on its way. */
    LAST
  }
}
