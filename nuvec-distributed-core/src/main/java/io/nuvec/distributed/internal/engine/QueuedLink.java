package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.link.SharedMemoryLink;
import io.nuvec.distributed.internal.link.Sleeper;
import io.nuvec.distributed.internal.util.Uninlined;
import java.io.IOException;

/** A link with its queues of sends and receives. */
public final class QueuedLink {
  final int peer;
  final Link link;
  final SendQueue sends;
  final ReceiveQueue receives;

  /** Whether the exchange has this link in its list of busy ones. */
  boolean listed;

  private boolean sleeping;

  QueuedLink(int peer, Link link, CallContext call) {
    this.peer = peer;
    this.link = link;
    sends = new SendQueue(link, call);
    receives = new ReceiveQueue(link, call, sends);
  }

  public boolean sharesMemory() {
    return link instanceof SharedMemoryLink;
  }

  boolean isIdle() {
    return sends.isEmpty() && receives.isEmpty();
  }

  /** Moves one piece at most each way, so that both keep pace. True if anything moved. */
  boolean takeTurn() throws IOException {
    boolean sent = !sends.isEmpty() && Uninlined.run(sends);
    return (!receives.isEmpty() && Uninlined.run(receives)) || sent;
  }

  void prepareSleep(Sleeper sleeper) throws IOException {
    boolean reading = receives.awaitsData();
    boolean writing = sends.awaitsRoom();
    sleeping = reading || writing;
    if (sleeping) {
      link.prepareSleep(sleeper, reading, writing);
    }
  }

  void endSleep() throws IOException {
    if (sleeping) {
      sleeping = false;
      link.endSleep();
    }
  }
}
