package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.net.Connection;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;

/** One rank's part in one attempt at linking a communicator. Closing frees all that it has made. */
public interface Linker extends Closeable {
  /**
   * Makes this rank's links, while every other rank makes its own.
   *
   * @throws IOException if a rank drops out, and forming must start over
   */
  Wiring connect(Negotiation negotiation) throws IOException;

  /** Connections made beside the links, so that heartbeats cross each path that data does. */
  default List<Connection> controls() {
    return List.of();
  }

  @Override
  void close();
}
