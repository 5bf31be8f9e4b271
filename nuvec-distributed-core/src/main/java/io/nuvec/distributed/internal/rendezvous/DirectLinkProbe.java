package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.Dialer;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.util.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds out whether every rank can reach the peers that it wants besides its neighbours, by
 * dialling them all at once. In a loop of cables none of them can be reached.
 *
 * <p>How long a busy rank takes to answer must not decide the topology, so only the network is
 * timed. A first vote says that every dial has connected and sent its greeting, and a second that
 * every greeting has arrived.
 */
final class DirectLinkProbe implements Closeable {
  private static final Logger log = LoggerFactory.getLogger(DirectLinkProbe.class);

  /** TCP has asked for the connection three times by then. */
  private static final Duration CONNECT_LIMIT = Duration.ofMillis(3500);

  /** For a greeting that is known to have been sent, with two retransmissions. */
  private static final Duration TRAVEL_LIMIT = Duration.ofSeconds(1);

  private static final String ANSWERS = "an answer on its direct links";

  private final SocketTransport transport;
  private final Negotiation negotiation;
  private final List<Purpose> purposes;
  private final String own;
  private final List<Errand<Connection>> dials = new ArrayList<>();

  /** The dials that have yet to send their greeting. */
  private final AtomicInteger connecting = new AtomicInteger();

  private final AtomicReference<@Nullable String> obstacle = new AtomicReference<>();

  /** It fails the attempt, and must not pass for a peer that is out of reach. */
  private volatile @Nullable Error crash;

  /** {@code purposes} are those of the connections to each peer. */
  DirectLinkProbe(SocketTransport transport, Negotiation negotiation, List<Purpose> purposes) {
    this.transport = transport;
    this.negotiation = negotiation;
    this.purposes = purposes;
    own = negotiation.ownName();
  }

  void startDialling(List<Integer> members) {
    for (int member : members) {
      if (transport.addressOf(member, 0).isPlaceholder()) {
        blocked("%s has no address for %s".formatted(own, negotiation.nameOf(member)));
        return;
      }
      for (Purpose purpose : purposes) {
        connecting.incrementAndGet();
        dials.add(
            new Errand<>(
                Dialer.POOL,
                negotiation.waiting(),
                () -> dial(member, purpose),
                Connection::close));
      }
    }
  }

  /**
   * Whether all dials of all ranks have got through.
   *
   * @param diallers the members that dial this one
   * @param required whether they have before, so that a failure is a reason to try again
   */
  boolean vote(List<Integer> diallers, boolean required) throws IOException {
    negotiation.await(
        ANSWERS, () -> connecting.get() == 0 || obstacle.get() != null || crash != null);
    if (crash != null) {
      throw crash;
    }
    if (negotiation.allAgree(obstacle.get() == null)
        && negotiation.allAgree(awaitGreetings(diallers))) {
      return true;
    }
    String why = Objects.requireNonNullElse(obstacle.get(), "another rank's log says why");
    if (required) {
      throw new IOException("a direct link did not come up: " + why);
    }
    log.info("{} links only its neighbours, as not all ranks reach each other: {}", own, why);
    return false;
  }

  /** After a vote for the links: hands over those that this rank dialled. */
  void awaitConnections(Consumer<Connection> taker) throws IOException {
    negotiation.await(
        ANSWERS,
        () ->
            dials.stream().allMatch(Errand::isDone) || dials.stream().anyMatch(Errand::hasFailed));
    for (Errand<Connection> dial : dials) {
      if (dial.isDone()) {
        taker.accept(dial.take());
      }
    }
  }

  @Override
  public void close() {
    dials.forEach(Errand::close);
  }

  private boolean awaitGreetings(List<Integer> diallers) throws IOException {
    Deadline deadline = Deadline.after(TRAVEL_LIMIT);
    for (int member : diallers) {
      for (Purpose purpose : purposes) {
        // The clock is read before the last look, so a pause of this thread cannot make it late.
        for (boolean late = false;
            !transport.acceptor().wasGreetedBy(member, purpose);
            late = deadline.hasPassed()) {
          if (late) {
            blocked(
                "%s connected to something else than %s"
                    .formatted(negotiation.nameOf(member), own));
            return false;
          }
          negotiation.pause("a link from " + negotiation.nameOf(member), null);
        }
      }
    }
    return true;
  }

  private Connection dial(int member, Purpose purpose) throws IOException {
    HostPort address = transport.addressOf(member, 0);
    AtomicBoolean greeted = new AtomicBoolean();
    Supplier<Deadline> onGreeting =
        () -> {
          if (!greeted.getAndSet(true)) {
            connecting.decrementAndGet();
            negotiation.waiting().wake();
          }
          return Deadline.after(transport.settings().formTimeout());
        };
    try {
      return Dialer.greet(
          address, transport.self(), member, purpose, Deadline.after(CONNECT_LIMIT), onGreeting);
    } catch (Error error) {
      crash = error;
      throw error;
    } catch (IOException | RuntimeException thrown) {
      IOException failure =
          thrown instanceof IOException plain
              ? plain
              : new IOException(thrown.getMessage(), thrown);
      if (!greeted.get()) {
        blocked(
            "%s could not reach %s at %s (%s)"
                .formatted(own, negotiation.nameOf(member), address, Sockets.reason(failure)));
      }
      throw failure;
    }
  }

  private void blocked(String why) {
    obstacle.compareAndSet(null, why);
  }
}
