package io.nuvec.distributed.internal.jaccl;

import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.control.Deadline;
import io.nuvec.distributed.internal.control.Dialer;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.link.SealedLink;
import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.verbs.Device;
import io.nuvec.distributed.internal.verbs.Endpoint;
import io.nuvec.distributed.internal.verbs.QueuePair;
import java.io.Closeable;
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
final class Ends implements Closeable {
  private static final long NAP_NANOS = TimeUnit.MICROSECONDS.toNanos(200);

  private final JacclContext context;
  private final JacclLayout layout;
  private final List<Cable> cables;
  private final List<QueuePair> queuePairs = new ArrayList<>();
  private final Map<Cable, Link> links = new LinkedHashMap<>();

  /** Opens the devices afresh, as a port or a GID may have changed since the last attempt. */
  Ends(JacclContext context) {
    this.context = context;
    layout = context.layout();
    cables = Cable.of(layout, layout.rank());
    Map<String, Device> devices = new HashMap<>();
    try {
      for (Cable cable : cables) {
        Device device =
            devices.computeIfAbsent(
                cable.device(layout),
                name -> Device.open(context.verbs(), name, layout.gidIndex()));
        queuePairs.add(new QueuePair(device, context.reliable()));
      }
    } catch (RuntimeException | Error e) {
      close();
      throw e;
    } finally {
      devices.values().forEach(Device::close);
    }
  }

  List<Endpoint> endpoints() {
    return queuePairs.stream().map(QueuePair::endpoint).toList();
  }

  void connect(Plan plan) throws Abandoned {
    for (int i = 0; i < cables.size(); i++) {
      try {
        Link link = queuePairs.get(i).connect(plan.farEnds().get(i), context.settings().timeout());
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
  void prove(Star star) throws IOException, Abandoned {
    Duration limit =
        Collections.min(
            List.of(Dialer.HANDSHAKE_LIMIT, context.settings().formTimeout().dividedBy(2)));
    Deadline deadline = Deadline.after(limit);
    Memory oneByte = Memory.wrap(ByteBuffer.allocate(1));
    for (Cable cable : cables) {
      use(cable, star, link -> link.write(oneByte, 0, 1) == 1 && link.flush());
    }
    for (Cable cable : cables) {
      while (!use(cable, star, link -> link.read(oneByte, 0, 1) == 1)) {
        star.check();
        context.check(() -> context.stalledOn(cable.peer()));
        if (deadline.hasPassed()) {
          throw unusable(cable, "nothing arrived within " + Deadline.describe(limit));
        }
        LockSupport.parkNanos(NAP_NANOS);
      }
    }
  }

  Wiring wiring(Plan plan) {
    Map<Integer, List<Link>> byPeer = new TreeMap<>();
    links.forEach(
        (cable, link) ->
            byPeer
                .computeIfAbsent(cable.peer(), peer -> new ArrayList<>())
                .add(context.sealsLinks() ? new SealedLink(link, plan.ciphersFor(cable)) : link));
    int size = layout.size();
    int width =
        IntStream.range(0, size)
            .map(rank -> layout.devices().get(rank).get((rank + 1) % size).size())
            .max()
            .orElseThrow();
    return new Wiring(Wiring.Wire.NUVEC, layout.rank(), size, byPeer, layout.mesh(), width);
  }

  @Override
  public void close() {
    queuePairs.forEach(QueuePair::close);
  }

  private boolean use(Cable cable, Star star, LinkAction action) throws IOException, Abandoned {
    try {
      return action.run(Objects.requireNonNull(links.get(cable)));
    } catch (IOException e) {
      // The cable is not to blame if the rank at its other end has dropped out.
      star.check();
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
