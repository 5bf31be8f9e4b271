package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.util.Decoder;
import java.io.Closeable;
import java.io.IOException;

/**
 * One end of a pair's attempt at a better link than their sockets. The lower rank offers, the
 * higher answers, and the lower confirms. Closing frees whatever a link made from it would not.
 */
interface LinkOffer extends Closeable {
  /** On the lower rank. */
  byte[] offer() throws IOException;

  /** On the higher rank: whether it can take the offer up. */
  boolean answer(Decoder offer) throws IOException;

  /** On the lower rank: whether the two will use it. */
  boolean confirm(boolean takenUp);

  /** On both, once it is confirmed. The link takes over the pair's first connection. */
  Link link(Connection first) throws IOException;

  @Override
  void close();
}
