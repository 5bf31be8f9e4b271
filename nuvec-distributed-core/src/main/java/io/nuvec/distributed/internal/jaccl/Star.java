package io.nuvec.distributed.internal.jaccl;

import io.nuvec.distributed.internal.control.Connection;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;

/** A rank's part in one meeting at the coordinator, which is rank 0. */
sealed interface Star extends Closeable permits Hub, Spoke {
  /** Waits until all ranks are there, however they come and go meanwhile. */
  Plan join(Join own) throws IOException;

  /** From rank 0 to all other ranks, or else to rank 0. */
  List<Connection> connections();

  @Override
  default void close() {
    connections().forEach(Connection::close);
  }
}
