package io.nuvec.distributed.internal.link;

import java.io.IOException;
import java.nio.channels.SocketChannel;

/** What a link can ask of the thread that is about to sleep. A request holds for one sleep. */
public interface Sleeper {
  /** Wake when the channel is ready for any of these {@code SelectionKey} operations. */
  void wakeOn(SocketChannel channel, int operations) throws IOException;

  /** The link cannot signal, so sleep in short naps that grow with the length of the wait. */
  void wakeToPoll();
}
