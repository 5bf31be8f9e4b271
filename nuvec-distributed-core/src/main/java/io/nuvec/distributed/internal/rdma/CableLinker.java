package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.link.EncryptedLink;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.net.Abandoned;
import io.nuvec.distributed.internal.net.Dialer;
import io.nuvec.distributed.internal.net.Rollback;
import io.nuvec.distributed.internal.rendezvous.Linker;
import io.nuvec.distributed.internal.rendezvous.Negotiation;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** This rank's ends of its cables in one attempt: first queue pairs, and then links. */
final class CableLinker implements Linker {
  private static final long NAP_NANOS = TimeUnit.MICROSECONDS.toNanos(200);

  private final CableTransport transport;
  private final JacclLayout layout;
  private final List<Cable> cables;
  private final List<QueuePair> queuePairs = new ArrayList<>();
  private final Map<Cable, Link> links = new LinkedHashMap<>();

  /** Opens the devices afresh, as a port or a GID may have changed since the last attempt. */
  CableLinker(CableTransport transport, JacclLayout layout) {
    this.transport = transport;
    this.layout = layout;
    cables = Cable.of(layout, layout.rank());
    Map<String, Device> devices = new HashMap<>();
    try (Rollback rollback = new Rollback()) {
      rollback.add(this);
      for (Cable cable : cables) {
        Device device =
            devices.computeIfAbsent(
                cable.device(layout),
                name -> Device.open(transport.verbs(), name, layout.gidIndex()));
        queuePairs.add(new QueuePair(device, transport.reliable()));
      }
      rollback.commit(this);
    }
  }

  @Override
  public Wiring connect(Negotiation negotiation) throws IOException {
    Plan plan = askForPlan(negotiation);
    connectQueuePairs(plan);
    // Nothing may be sent before the other end has posted its receives.
    negotiation.allAgree(true);
    prove(negotiation);
    return wiring(plan);
  }

  private Plan askForPlan(Negotiation negotiation) throws IOException {
    Encoder own = new Encoder();
    queuePairs.forEach(queuePair -> queuePair.endpoint().encode(own));
    Decoder answer =
        negotiation.consult(
            own.toBytes(), all -> Plan.forAll(layout, all, transport.encryptsLinks()));
    return Plan.decode(answer, cables.size());
  }

  private void connectQueuePairs(Plan plan) throws Abandoned {
    for (int i = 0; i < cables.size(); i++) {
      try {
        Link link =
            queuePairs.get(i).connect(plan.farEnds().get(i), transport.settings().timeout());
        links.put(cables.get(i), link);
      } catch (GroupUnavailableException e) {
        throw new Abandoned(
            "rank %d could not connect to rank %d: %s"
                .formatted(layout.rank(), cables.get(i).peer(), e.getMessage()));
      }
    }
  }

  /**
   * Sends one byte each way over every cable. Queue pairs connect without a packet, so a cable in
   * the wrong port would otherwise show only as a call that never ends.
   */
  private void prove(Negotiation negotiation) throws IOException {
    Duration limit =
        Collections.min(
            List.of(Dialer.HANDSHAKE_LIMIT, transport.settings().formTimeout().dividedBy(2)));
    Deadline deadline = Deadline.after(limit);
    Memory oneByte = Memory.wrap(ByteBuffer.allocate(1));
    for (Cable cable : cables) {
      use(cable, negotiation, link -> link.write(oneByte, 0, 1) == 1 && link.flush());
    }
    for (Cable cable : cables) {
      while (!use(cable, negotiation, link -> link.read(oneByte, 0, 1) == 1)) {
        negotiation.check();
        negotiation
            .waiting()
            .check(
                () ->
                    Negotiation.stalledOn(negotiation.ownName(), "word from rank " + cable.peer()));
        if (deadline.hasPassed()) {
          throw unusable(cable, "nothing arrived within " + Deadline.describe(limit));
        }
        LockSupport.parkNanos(NAP_NANOS);
      }
    }
  }

  private Wiring wiring(Plan plan) {
    Map<Integer, List<Link>> byPeer = new TreeMap<>();
    links.forEach(
        (cable, link) ->
            byPeer
                .computeIfAbsent(cable.peer(), peer -> new ArrayList<>())
                .add(
                    transport.encryptsLinks()
                        ? new EncryptedLink(link, plan.ciphersFor(cable))
                        : link));
    int size = layout.size();
    int cablesPerNeighbour =
        IntStream.range(0, size)
            .map(rank -> layout.devices().get(rank).get((rank + 1) % size).size())
            .max()
            .orElseThrow();
    return new Wiring(
        Wiring.Wire.NUVEC, layout.rank(), size, byPeer, layout.mesh(), cablesPerNeighbour);
  }

  @Override
  public void close() {
    queuePairs.forEach(QueuePair::close);
  }

  private boolean use(Cable cable, Negotiation negotiation, LinkAction action) throws IOException {
    try {
      return action.run(Objects.requireNonNull(links.get(cable)));
    } catch (IOException e) {
      // The cable is not to blame if the rank at its other end has dropped out.
      negotiation.check();
      throw unusable(cable, String.valueOf(e.getMessage()));
    }
  }

  private Abandoned unusable(Cable cable, String why) {
    return new Abandoned(
        ("the cable from rank %d's %s to rank %d's %s does not work (%s). Check that it joins the"
                + " two ports that the device file names.")
            .formatted(
                cable.rank(),
                cable.device(layout),
                cable.peer(),
                cable.reversed().device(layout),
                why));
  }

  private interface LinkAction {
    boolean run(Link link) throws IOException;
  }
}
