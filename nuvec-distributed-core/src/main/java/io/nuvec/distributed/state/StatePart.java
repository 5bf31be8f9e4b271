package io.nuvec.distributed.state;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/**
 * State that is not a {@link io.nuvec.distributed.TypedBuffer}, such as a tree or a tensor on a
 * device. Both methods run on the thread of {@link ReplicatedState#run}, between steps.
 */
public interface StatePart {
  /**
   * Writes the part, and leaves it unchanged. Equal state must give equal bytes on every member.
   */
  void save(OutputStream out) throws IOException;

  /**
   * Replaces the whole part with what {@link #save} wrote. The stream ends where that did. If it
   * breaks off, the part is loaded again before it is next used.
   */
  void load(InputStream in) throws IOException;
}
