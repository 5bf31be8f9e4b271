package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.rendezvous.Linker;
import io.nuvec.distributed.internal.rendezvous.Meeting;
import io.nuvec.distributed.internal.rendezvous.NodeMeeting;
import io.nuvec.distributed.internal.rendezvous.Rendezvous;
import io.nuvec.distributed.internal.rendezvous.Star;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Ranks meet at rank 0, the only one that listens. Those connections then carry the heartbeats.
 *
 * @param listener rank 0's; null on the other ranks
 * @param join what the connections say they are for
 */
record StarRendezvous(
    CableTransport transport, Identity self, @Nullable Acceptor listener, Purpose join)
    implements Rendezvous {

  /** The queue pairs come first, as their addresses travel in the join. */
  @Override
  public Meeting meet(FormingWait waiting, long previousGeneration) throws IOException {
    JacclLayout layout = transport.layout();
    CableLinker linker = new CableLinker(transport, layout);
    Star star = Star.of(self, listener, join, layout.size(), layout.coordinator(), waiting);
    try {
      Join own = new Join(previousGeneration, linker.endpoints());
      Plan plan =
          Plan.decode(
              star.join(own.encode(), joins -> Plan.forAll(layout, joins, transport.sealsLinks())),
              own.endpoints().size());
      linker.usePlan(plan);
      return meeting(plan, star.connections(), linker);
    } catch (IOException | RuntimeException | Error e) {
      star.close();
      linker.close();
      throw e;
    }
  }

  @Override
  public void close() {
    Sockets.closeQuietly(listener);
  }

  private Meeting meeting(Plan plan, List<Connection> controls, Linker linker) {
    JacclLayout layout = transport.layout();
    List<List<HostPort>> addresses = new ArrayList<>(Collections.nCopies(layout.size(), List.of()));
    addresses.set(0, List.of(layout.coordinator()));
    Roster roster = new Roster(plan.generation(), plan.session(), layout.rank(), addresses);
    return new NodeMeeting(roster, controls, transport, linker);
  }
}
