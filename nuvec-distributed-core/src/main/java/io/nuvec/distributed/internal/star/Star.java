package io.nuvec.distributed.internal.star;

import io.nuvec.distributed.internal.control.Connection;
import io.nuvec.distributed.internal.control.Decoder;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** A rank's part in one gathering at the coordinator, which is rank 0. */
public sealed interface Star extends Closeable permits Hub, Spoke {
  /** What the coordinator does once all are there. */
  interface Planner {
    /** Each rank's plan, from each rank's join, both in rank order. */
    List<byte[]> plan(List<Decoder> joins) throws IOException;
  }

  /**
   * Waits until all ranks are there, however they come and go meanwhile, and returns this rank's
   * plan. Joins and plans are whole messages, and are handed over after their {@link StarMessage}.
   */
  Decoder join(byte[] own, Planner planner) throws IOException;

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
