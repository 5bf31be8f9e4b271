package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.engine.Call.NOBODY;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.TypedBuffer;
import java.util.TreeSet;

/** A send, a receive, or both at once. One step, and a large message is striped over the links. */
public final class PointToPoint {
  private PointToPoint() {}

  public static void send(CallScope call, TypedBuffer data, int to) {
    run(call, present(data, "data"), linked(call, to, "to"), data, NOBODY);
  }

  public static void recv(CallScope call, TypedBuffer data, int from) {
    run(call, writable(data, "data"), NOBODY, data, linked(call, from, "from"));
  }

  public static void sendRecv(
      CallScope call, TypedBuffer sent, int to, TypedBuffer received, int from) {
    Arguments.apart(memoryOf(present(sent, "sent")), memoryOf(writable(received, "received")));
    run(call, sent, linked(call, to, "to"), received, linked(call, from, "from"));
  }

  private static void run(
      CallScope call, TypedBuffer sent, int to, TypedBuffer received, int from) {
    Collectives group = call.group();
    call.beginTransfer(sent, to, received, from);
    call.countBytes(Math.max(memoryOf(sent).size(), memoryOf(received).size()));
    if (to != NOBODY) {
      group.post(to, memoryOf(sent), /* sending= */ true);
    }
    if (from != NOBODY) {
      group.post(from, memoryOf(received), /* sending= */ false);
    }
    group.exchange.finish();
  }

  private static int linked(CallScope call, int peer, String name) {
    Collectives group = call.group();
    if (group.size == 1) {
      throw new IllegalArgumentException(
          "a group of one has no other rank to send to or receive from");
    }
    Arguments.rank(peer, name, group.size);
    if (peer == group.rank) {
      throw new IllegalArgumentException(name + " is " + peer + ", which is this rank itself");
    }
    if (group.exchange.linksTo(peer).length == 0) {
      throw new IllegalArgumentException(
          ("rank %d has no link to rank %d: only neighbours are sure to have one, and this rank is"
                  + " linked to ranks %s. Pass the data along the ring, or use a collective.")
              .formatted(group.rank, peer, new TreeSet<>(group.wiring.linksByPeer().keySet())));
    }
    return peer;
  }
}
