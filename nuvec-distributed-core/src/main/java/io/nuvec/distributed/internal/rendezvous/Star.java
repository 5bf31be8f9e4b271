package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.rendezvous.Negotiation.Decider;
import io.nuvec.distributed.internal.util.Decoder;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A rank's part in one gathering at the coordinator, which is rank 0. */
public sealed interface Star extends Closeable permits Hub, Spoke {
  /**
   * The coordinator's part on rank 0, and else that of a rank which dials it.
   *
   * @param listener only rank 0 needs one
   * @param purpose what the connections to rank 0 say they are for
   */
  static Star of(
      Identity self,
      @Nullable Acceptor listener,
      Purpose purpose,
      int size,
      HostPort coordinator,
      FormingWait waiting) {
    return self.rank() == 0
        ? new Hub(Objects.requireNonNull(listener), purpose, size, coordinator, waiting)
        : new Spoke(self, purpose, size, coordinator, waiting);
  }

  /**
   * Waits until all ranks are there, however they come and go meanwhile, and returns this rank's
   * plan. Joins and plans are whole messages, and are handed over after their {@link StarMessage}.
   *
   * @param planner runs on rank 0, and turns the joins into plans
   */
  Decoder join(byte[] own, Decider planner) throws IOException;

  /**
   * Keeps the gathering alive after the plan, if called several times a second.
   *
   * @throws IOException if it has broken up, so that the plan no longer holds
   */
  void keepAlive() throws IOException;

  /** From rank 0 to all other ranks, or else to rank 0. */
  List<Connection> connections();

  @Override
  default void close() {
    connections().forEach(Connection::close);
  }

  /**
   * After this long without a message, the host at the other end may have vanished. That never
   * fails forming: it only makes a rank dial again, or lets its successor in. Ranks stop reporting
   * one after another as they begin to link, which takes longer the more there are.
   */
  static Duration silenceLimit(int size) {
    return Duration.ofSeconds(2).plusMillis(50L * size);
  }
}
