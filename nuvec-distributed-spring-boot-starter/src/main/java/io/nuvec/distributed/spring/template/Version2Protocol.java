package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.net.ProtocolException;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts the {@link Rounds} of wire version 2 on each new set of links. */
final class Version2Protocol implements Protocol {
  private static final Logger log = LoggerFactory.getLogger(GroupTemplate.class);

  private final TemplateGeneration generation;
  private final ListenerHost host;
  private final LastStarts lastStarts;

  Version2Protocol(TemplateGeneration generation, ListenerHost host) {
    this.generation = generation;
    this.host = host;
    lastStarts = new LastStarts(generation.queue());
  }

  @Override
  public void serve(Communicator side) throws InterruptedException {
    Session session = new Session(generation, host, side, new Outbox(side));
    Slots slots = null;
    try {
      slots = greet(session);
      slots.grow(slots.ordered());
      new Baton(session, new Rounds(session, slots, lastStarts)).drive();
    } catch (ProtocolException | RuntimeException | Error e) {
      lastStarts.linksFailed(side, e);
      log.debug("replacing GroupTemplate's links", e);
    } finally {
      if (slots != null) {
        slots.close();
      }
    }
  }

  /** Each rank tells its listeners, and what it started last. */
  private Slots greet(Session session) throws ProtocolException {
    Communicator side = session.side();
    Encoder own = new Encoder().i64(ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE / 2));
    Catalog.encode(own, host.listeners);
    lastStarts.own().forEach(start -> own.u16(start.origin()).i64(start.id()));

    long lastLinkId = 0;
    Catalog catalog = new Catalog();
    Set<LastStarts.Start> starts = new HashSet<>();
    for (byte[] greeting : side.handle().allGatherBytes(own.toBytes())) {
      Decoder in = new Decoder(greeting);
      lastLinkId = Math.max(lastLinkId, in.i64());
      catalog.add(in);
      while (in.hasMore()) {
        starts.add(new LastStarts.Start(in.u16(), in.i64()));
      }
    }
    lastStarts.settle(starts, side.rank());
    return new Slots(session, catalog.plan(side.size(), host.listeners), lastLinkId);
  }
}
