package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A send, a receive, or both at once. One step, and a large message is striped over the links. */
public class PointToPoint extends CallDescriptor {
  private final Stripes stripes = new Stripes(exchange, 1);
  private @Nullable TypedBuffer sent;
  private @Nullable TypedBuffer received;
  private int to;
  private int from;

  protected PointToPoint(Operation operation, Collectives group) {
    super(operation, group);
  }

  static String describe(Operation operation, Call call) {
    return switch (operation) {
      case SEND -> "send(" + call.data() + ", to " + call.to() + ")";
      case RECV -> "recv(" + call.data() + ", from " + call.from() + ")";
      default -> "sendRecv(to " + call.to() + ", " + call.data() + " from " + call.from() + ")";
    };
  }

  /** A lone send or receive gives its buffer twice, and {@link Call#NOBODY} as the other peer. */
  final PointToPoint with(TypedBuffer sent, int to, TypedBuffer received, int from) {
    this.sent = sent;
    this.to = to;
    this.received = received;
    this.from = from;
    return this;
  }

  @Override
  public final long perform(CallSequence sequence) {
    boolean sends = operation() != Operation.RECV;
    boolean receives = operation() != Operation.SEND;
    boolean both = sends && receives;
    TypedBuffer outgoing = present(sent, both ? "sent" : "data");
    TypedBuffer incoming = receives ? writable(received, both ? "received" : "data") : outgoing;
    Memory source = memoryOf(outgoing);
    Memory target = memoryOf(incoming);
    if (both) {
      Arguments.apart(source, target);
    }
    if (sends) {
      checkPeer(to, "to");
    }
    if (receives) {
      checkPeer(from, "from");
    }
    sequence.beginTransfer(operation(), outgoing, to, incoming, from);
    if (sends) {
      post(to, source, /* sending= */ true);
    }
    if (receives) {
      post(from, target, /* sending= */ false);
    }
    exchange.finish();
    return Math.max(source.size(), target.size());
  }

  @Override
  public final void clear() {
    sent = null;
    received = null;
  }

  /** Posts the transfers that send the data to the peer, or receive it. */
  protected void post(int peer, Memory data, boolean sending) {
    stripes.post(peer, data, 0, data.size(), sending);
  }

  private void checkPeer(int peer, String name) {
    Wiring wiring = group.wiring;
    if (size == 1) {
      throw new IllegalArgumentException(
          "a group of one has no other rank to send to or receive from");
    }
    Arguments.rank(peer, name, wiring);
    if (peer == rank) {
      throw new IllegalArgumentException(name + " is " + peer + ", which is this rank itself");
    }
    if (exchange.linksTo(peer).length == 0) {
      throw new IllegalArgumentException(
          ("rank %d has no link to rank %d: only neighbours are sure to have one, and this rank is"
                  + " linked to ranks %s. Pass the data along the ring, or use a collective.")
              .formatted(rank, peer, new TreeSet<>(wiring.linksByPeer().keySet())));
    }
  }
}
