package io.nuvec.distributed.elastic;

import java.io.IOException;
import java.util.Optional;

/**
 * Keeps one small record for each elastic group, which alone decides who is in each generation.
 *
 * <p>An implementation must hold to this, for all threads and processes that share the store:
 *
 * <ul>
 *   <li>Both methods are atomic, and a read sees every write that returned before it began. A cache
 *       or a lagging replica breaks this.
 *   <li>Of all writes from one version, at most one ever succeeds.
 *   <li>A name and a text are data, whatever characters they hold, but a text never holds a NUL. It
 *       comes back exactly as it was written, and names that differ, if only in case, have separate
 *       records.
 *   <li>A store that cannot answer throws {@link IOException} within a bounded time. It never
 *       reports a record that it could not read as absent.
 * </ul>
 */
public interface RosterStore {
  /**
   * A record as it is stored.
   *
   * @param version 1 for the first write, and one more for each write after it
   * @param text what that write stored
   */
  record Entry(long version, String text) {}

  /** Returns the record of the group with this name, or nothing if none was ever written. */
  Optional<Entry> read(String name) throws IOException;

  /**
   * Stores the text as {@code version + 1} if the stored version is still this one. Version 0 means
   * absent.
   *
   * @return false if the stored version is another, in which case nothing was written
   * @throws IOException if the store did not answer. The write may have happened, or may yet, so
   *     the caller finds out by reading
   */
  boolean compareAndSet(String name, long version, String text) throws IOException;

  /**
   * Lets go of what the store keeps between calls, such as a connection. A member calls this when
   * it has closed. Others may share the store, so later calls must still work.
   */
  default void release() {}
}
