package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.net.Rollback;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.rendezvous.Forming;
import io.nuvec.distributed.internal.rendezvous.Rendezvous;
import io.nuvec.distributed.internal.rendezvous.Star;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Ranks meet at rank 0, the only one that listens. Those connections then carry the heartbeats.
 *
 * @param acceptor rank 0's; null on the other ranks
 */
record StarRendezvous(CableTransport transport, Identity self, @Nullable Acceptor acceptor)
    implements Rendezvous {
  private static final Purpose JOIN = new Purpose(Purpose.Role.JOIN, 0, 0);

  @Override
  public Communicator form(Forming forming) throws IOException {
    JacclLayout layout = transport.layout();
    Star star = Star.of(self, acceptor, JOIN, layout.coordinator(), forming.waiting());
    // Before any wait, so that a device which cannot be used fails at once.
    CableLinker linker = new CableLinker(transport, layout);
    Roster roster;
    try (Rollback rollback = new Rollback()) {
      rollback.add(linker);
      rollback.add(star);
      roster = rollback.commit(star.gather(forming.previousGeneration(), null));
    }
    return forming.linkRoot(roster, star.connections(), transport, linker);
  }

  @Override
  public String name() {
    return transport.layout().mesh() ? "JACCL mesh" : "JACCL ring";
  }

  @Override
  public void close() {
    Sockets.closeQuietly(acceptor);
  }
}
