package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.monitor.RankMap;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.Dialer;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Threads;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds out whether every rank can reach the peers that it wants besides its neighbours, by
 * dialling them all at once. In a loop of cables none of them can be reached.
 *
 * <p>How long a busy rank takes to answer must not decide the topology. So only the network is
 * timed: the dialler vouches that it has connected and greeted, and then the rank that was dialled
 * vouches that the greeting has come.
 */
final class DirectLinkProbe implements Closeable {
  private static final Logger log = LoggerFactory.getLogger(DirectLinkProbe.class);

  /** TCP has asked for the connection three times by then. */
  private static final Duration CONNECT_LIMIT = Duration.ofMillis(3500);

  /** For a greeting that is known to have been sent, with two retransmissions. */
  private static final Duration TRAVEL_LIMIT = Duration.ofSeconds(1);

  private final SocketTransport transport;
  private final RankMap ranks;
  private final List<Integer> distant;
  private final Negotiation negotiation;
  private final List<Purpose> purposes;

  private final List<Thread> threads = new ArrayList<>();

  // Guarded by this.
  private final List<Connection> connections = new ArrayList<>();
  private final Set<Thread> greeted = new HashSet<>();
  private @Nullable String obstacle;
  private @Nullable IOException brokenHandshake;
  private boolean closed;

  DirectLinkProbe(
      SocketTransport transport,
      RankMap ranks,
      List<Integer> distant,
      Negotiation negotiation,
      List<Purpose> purposes) {
    this.distant = distant;
    this.transport = transport;
    this.ranks = ranks;
    this.negotiation = negotiation;
    this.purposes = purposes;
  }

  /** Of each pair, the lower rank dials. */
  synchronized void start() {
    for (int peer : distant.stream().filter(peer -> peer > ranks.rank()).toList()) {
      int member = ranks.member(peer);
      if (transport.addressOf(member, 0).isPlaceholder()) {
        obstacle = "rank %d has no address for rank %d".formatted(ownMember(), member);
        return;
      }
      for (Purpose purpose : purposes) {
        threads.add(Threads.start("nuvec-dial-" + ownMember(), () -> dial(member, purpose)));
      }
    }
  }

  /** The ranks that dial this one. */
  List<Integer> lowerRanks() {
    return distant.stream().filter(peer -> peer < ranks.rank()).toList();
  }

  /**
   * Whether all dials of all ranks have got through.
   *
   * @param required whether they have before, so that a failure is a reason to try again
   */
  boolean vote(boolean required) throws IOException {
    negotiation.await("an answer on its direct links", this::dialsAreSettled);
    boolean linked = negotiation.allAgree(obstacle() == null);
    if (linked && ranks.size() > 3) {
      awaitGreetings();
      linked = negotiation.allAgree(obstacle() == null);
    }
    if (!linked) {
      String why = Objects.requireNonNullElse(obstacle(), "another rank's log says why");
      if (required) {
        throw new IOException("a direct link did not come up: " + why);
      }
      log.info(
          "rank {} links only its neighbours, as not all ranks reach each other: {}",
          ownMember(),
          why);
    }
    return linked;
  }

  /** After a vote for the links: those that this rank dialled, which the caller then owns. */
  List<Connection> awaitConnections() throws IOException {
    negotiation.await("an answer on its direct links", this::dialsAreOver);
    synchronized (this) {
      if (brokenHandshake != null) {
        throw brokenHandshake;
      }
      List<Connection> taken = List.copyOf(connections);
      connections.clear();
      return taken;
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    threads.forEach(Thread::interrupt);
    connections.forEach(Connection::close);
    connections.clear();
  }

  private void awaitGreetings() throws IOException {
    Deadline deadline = Deadline.after(TRAVEL_LIMIT);
    for (int peer : lowerRanks()) {
      int member = ranks.member(peer);
      for (Purpose purpose : purposes) {
        // The clock is read first, since the look that follows it takes in all that has come.
        for (boolean late = false;
            !transport.listener().wasGreetedBy(member, purpose);
            late = deadline.hasPassed()) {
          if (late) {
            blocked(
                "rank %d connected to something else than rank %d".formatted(member, ownMember()));
            return;
          }
          negotiation.pause("a link from rank " + member, null);
        }
      }
    }
  }

  private void dial(int member, Purpose purpose) {
    HostPort address = transport.addressOf(member, 0);
    Deadline connectBy = Deadline.after(CONNECT_LIMIT);
    try {
      arrived(
          Dialer.greet(address, transport.self(), member, purpose, connectBy, this::onGreeting));
    } catch (IOException e) {
      failed(member, address, e);
    } catch (RuntimeException | Error e) {
      failed(member, address, new IOException(e.getMessage(), e));
    }
    negotiation.waiting().wake();
  }

  /** Returns how long to wait for the answer. */
  private synchronized Deadline onGreeting() {
    greeted.add(Thread.currentThread());
    negotiation.waiting().wake();
    return Deadline.after(transport.settings().formTimeout());
  }

  private synchronized void arrived(Connection connection) {
    connections.add(connection);
    greeted.add(Thread.currentThread());
    if (closed) {
      close();
    }
  }

  private synchronized void failed(int member, HostPort address, IOException cause) {
    if (greeted.contains(Thread.currentThread())) {
      brokenHandshake = cause;
    } else {
      blocked(
          "rank %d could not reach rank %d at %s (%s)"
              .formatted(ownMember(), member, address, Sockets.reason(cause)));
    }
  }

  private synchronized void blocked(String why) {
    obstacle = obstacle == null ? why : obstacle;
  }

  private synchronized @Nullable String obstacle() {
    return obstacle;
  }

  private synchronized boolean dialsAreSettled() {
    return obstacle != null || greeted.size() == threads.size();
  }

  private synchronized boolean dialsAreOver() {
    return brokenHandshake != null || connections.size() == threads.size();
  }

  private int ownMember() {
    return ranks.member(ranks.rank());
  }
}
