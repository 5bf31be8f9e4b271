package io.nuvec.distributed.internal.jaccl;

import io.nuvec.distributed.internal.control.Connection;
import io.nuvec.distributed.internal.verbs.Endpoint;
import java.io.Closeable;
import java.io.IOException;
import java.util.Collection;
import java.util.List;

/**
 * A rank's part in one attempt at forming, over the control connections that meet at rank 0. An
 * {@link IOException} means that a rank has dropped out, and closing passes that on.
 */
sealed interface Star extends Closeable permits Hub, Spoke {
  /** Waits until all ranks are there, however they come and go meanwhile. */
  Plan join(long previousGeneration, List<Endpoint> endpoints) throws IOException;

  /** Returns once every rank has reached this step. */
  void meet(Step step) throws IOException, Abandoned;

  /** Between two meetings: throws if the attempt is over. Never blocks. */
  void check() throws IOException, Abandoned;

  Collection<Connection> connections();

  /** Fails forming on the ranks that still listen, with this message. */
  default void abandon(String why) {
    for (Connection connection : connections()) {
      try {
        connection.send(Step.ABANDON.message().text(why).toBytes());
      } catch (IOException e) {
        // That rank has gone already.
      }
    }
  }

  @Override
  default void close() {
    connections().forEach(Connection::close);
  }
}
