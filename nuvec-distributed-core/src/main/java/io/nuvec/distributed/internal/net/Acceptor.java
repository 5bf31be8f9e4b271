package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.util.PersistentLoop;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Accepts and greets connections on a thread of its own, and holds them until forming takes them.
 * Any number of communicators may form through it at once.
 *
 * <p>Nothing that a dialler does can hold up another or end forming: one that cannot join is turned
 * away, and the reason is kept for the error if the group then fails to form. The one exception is
 * a rank of this group with another version of the wire: the group can never form with it.
 */
public final class Acceptor implements Closeable {
  private static final Logger log = LoggerFactory.getLogger(Acceptor.class);
  private static final int MOST_ARRIVALS = 1024;

  private static final long SWEEP_MILLIS = 1000;

  /** One for the process, since each forming has an acceptor of its own. */
  private static final RefusalLog STRANGERS = new RefusalLog();

  private final RefusalLog refusals = new RefusalLog();
  private final Identity self;
  private final ServerSockets servers;
  private final Selector selector;
  private final Consumer<byte[]> onForeignBytes;
  private final Thread thread;
  private final Set<FormingWait> followers = new CopyOnWriteArraySet<>();

  // Guarded by this.
  private final List<Arrival> arrivals = new ArrayList<>();
  private final HeldConnections greeted;
  private boolean keepsUngreeted = true;

  private volatile @Nullable String lastRefusal;
  private volatile @Nullable String lastStranger;
  private volatile @Nullable Refusal otherVersion;
  private volatile Consumer<Connection> onMembership = Connection::close;
  private volatile boolean closed;

  private Acceptor(
      Identity self, ServerSockets servers, Duration patience, Consumer<byte[]> onForeignBytes)
      throws IOException {
    this.self = self;
    greeted = new HeldConnections(patience);
    this.servers = servers;
    this.onForeignBytes = onForeignBytes;
    selector = Selector.open();
    for (ServerSocketChannel server : servers.channels()) {
      server.register(selector, SelectionKey.OP_ACCEPT);
    }
    thread = PersistentLoop.thread("nuvec-acceptor-" + self.rank(), this::step, this::recover);
  }

  /**
   * Binds the addresses, and has {@code wait} follow the new acceptor.
   *
   * @param onForeignBytes hears the first bytes of each dialler that neither greets nor speaks HTTP
   */
  public static Acceptor open(
      List<HostPort> addresses, Identity self, FormingWait wait, Consumer<byte[]> onForeignBytes) {
    ServerSockets servers = ServerSockets.bind(addresses, self, wait);
    try (Rollback rollback = new Rollback()) {
      rollback.add(servers);
      Acceptor acceptor = new Acceptor(self, servers, wait.limit(), onForeignBytes);
      wait.own(acceptor);
      acceptor.thread.start();
      return rollback.commit(acceptor);
    } catch (IOException e) {
      throw FormingWait.cannotForm(e);
    }
  }

  /** The taker owns each such connection, and must not block. */
  public void passMembershipConnectionsTo(Consumer<Connection> taker) {
    onMembership = taker;
  }

  /** The port of its first address. */
  public int port() {
    return servers.channels().iterator().next().socket().getLocalPort();
  }

  /** The newest connection from that rank for exactly that purpose, which the caller then owns. */
  public synchronized @Nullable Connection take(int from, Purpose purpose) {
    return greeted.take(from, purpose);
  }

  /** Whether that greeting has reached this machine, however far behind the listening thread is. */
  public synchronized boolean wasGreetedBy(int from, Purpose purpose) {
    if (!knowsOf(from, purpose) && !closed) {
      servers.channels().forEach(this::acceptAll);
      List.copyOf(arrivals).forEach(this::advance);
      selector.wakeup();
      wakeFollowers();
    }
    return knowsOf(from, purpose);
  }

  /** Closes what is still held for an attempt that is over. */
  public synchronized void discard(long session) {
    greeted.discard(session);
  }

  /**
   * Once every address has a connection that has not greeted, hands over for each, in order, the
   * one likeliest to be the left neighbour, with the bytes already read from it.
   */
  public synchronized boolean takeUngreeted(BiConsumer<SocketChannel, byte[]> taker) {
    List.copyOf(arrivals).forEach(this::advance);
    List.copyOf(arrivals).forEach(this::screenUngreeted);
    List<Arrival> chosen = new ArrayList<>();
    for (int address = 0; address < servers.entries(); address++) {
      int wanted = address;
      arrivals.stream()
          .filter(arrival -> arrival.address == wanted && arrival.hasNotGreeted())
          .filter(arrival -> arrival.screening.hasPassed())
          .reduce((older, newer) -> newer.supersedes(older) ? newer : older)
          .ifPresent(chosen::add);
    }
    if (chosen.size() < servers.entries()) {
      return false;
    }
    for (Arrival arrival : chosen) {
      release(arrival);
      taker.accept(arrival.connection.channel(), arrival.opening());
    }
    return true;
  }

  /**
   * Whether a connection that does not greet is kept, as it may be MLX's, or closed after a while.
   */
  public synchronized void keepUngreeted(boolean keep) {
    keepsUngreeted = keep;
  }

  /** Returns once the ports are free. */
  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    // First, as the left rank takes a refused dial for MLX if its silent connections stay open.
    arrivals.forEach(arrival -> arrival.connection.close());
    Sockets.closeQuietly(selector);
    servers.close();
    greeted.close();
    arrivals.clear();
    wakeFollowers();
  }

  boolean isClosed() {
    return closed;
  }

  @Nullable String lastRefusal() {
    return lastRefusal;
  }

  /** Why an address was last refused, with the way out. */
  @Nullable String lastStranger() {
    return lastStranger;
  }

  /** Throws if a rank of this group has dialled with another version of the wire. */
  void checkVersions() {
    Refusal refusal = otherVersion;
    if (refusal != null) {
      throw refusal.toException();
    }
  }

  void addFollower(FormingWait wait) {
    followers.add(wait);
  }

  void removeFollower(FormingWait wait) {
    followers.remove(wait);
  }

  private boolean step() {
    List<SelectionKey> ready = new ArrayList<>();
    try {
      selector.select(ready::add, SWEEP_MILLIS);
    } catch (ClosedSelectorException e) {
      return false;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    if (!serve(ready)) {
      // Accepting fails at once, again and again, while the process is out of descriptors.
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
    }
    return !closed;
  }

  /** Any handshake may have been cut off half way. Its dialler tries again. */
  private synchronized void recover(Throwable thrown) {
    if (!closed) {
      List.copyOf(arrivals).forEach(this::drop);
      log.error("rank {} dropped the connections that it was accepting", self.rank(), thrown);
    }
  }

  private synchronized void wake() {
    if (!closed) {
      selector.wakeup();
    }
  }

  private void wakeFollowers() {
    followers.forEach(FormingWait::wake);
  }

  private boolean knowsOf(int from, Purpose purpose) {
    return greeted.holds(from, purpose)
        || arrivals.stream().anyMatch(arrival -> arrival.connection.greetedAs(from, purpose));
  }

  private synchronized boolean serve(List<SelectionKey> ready) {
    boolean healthy = true;
    for (SelectionKey key : ready) {
      if (key.isValid() && key.attachment() instanceof Arrival arrival) {
        advance(arrival);
      } else if (key.isValid()) {
        healthy &= acceptAll((ServerSocketChannel) key.channel());
      }
    }
    for (Arrival arrival : List.copyOf(arrivals)) {
      if (arrival.stage() == Arrival.Stage.SCREENING) {
        advance(arrival);
      } else if (arrival.greetingDue.hasPassed()) {
        screenUngreeted(arrival);
      }
    }
    for (Arrival arrival : List.copyOf(arrivals)) {
      boolean expired =
          arrival.deadline.hasPassed() && !(keepsUngreeted && arrival.hasNotGreeted());
      if (expired || arrivals.size() > MOST_ARRIVALS) {
        drop(arrival);
      }
    }
    greeted.expire();
    wakeFollowers();
    return healthy;
  }

  /** False if the system would not hand a connection over. */
  private boolean acceptAll(ServerSocketChannel server) {
    SocketChannel channel = null;
    try {
      for (int i = 0; i < MOST_ARRIVALS && (channel = server.accept()) != null; i++) {
        Sockets.configure(channel);
        Arrival arrival = new Arrival(channel, servers.entryOf(server), self, this::wake);
        channel.register(selector, SelectionKey.OP_READ, arrival);
        arrivals.add(arrival);
        channel = null;
      }
      return true;
    } catch (IOException e) {
      log.debug("rank {} could not accept a connection", self.rank(), e);
      Sockets.closeQuietly(channel);
      return channel != null;
    }
  }

  private void advance(Arrival arrival) {
    Arrival.Stage before = arrival.stage();
    try {
      arrival.advance();
    } catch (IOException e) {
      log.debug("rank {} dropped a connection: {}", self.rank(), Sockets.reason(e));
      drop(arrival);
      return;
    } catch (Refusal refusal) {
      String why = refusal.why();
      refusals.add("rank " + self.rank() + " turned a rank away: " + why);
      lastRefusal = why;
      if (self.isOwnRankOfAnotherVersion(arrival.connection.greeting())) {
        otherVersion = refusal;
      }
      drop(arrival);
      return;
    }
    if (arrival.stage() == Arrival.Stage.READY) {
      hold(arrival);
    } else if (arrival.stage() == Arrival.Stage.UNLISTED) {
      noteStranger(Objects.requireNonNull(arrival.screening.refusal()));
      drop(arrival);
    } else {
      int interest = arrival.wantsToRead() ? SelectionKey.OP_READ : 0;
      arrival.connection.channel().keyFor(selector).interestOps(interest);
    }
    if (arrival.stage() == Arrival.Stage.FOREIGN && before != Arrival.Stage.FOREIGN) {
      onForeignBytes.accept(arrival.opening());
    }
  }

  /**
   * MLX dials only once, so its connection is kept while a name may yet come to give its address.
   */
  private void screenUngreeted(Arrival arrival) {
    if (!arrival.hasNotGreeted() || !arrival.screening.ask(self.left())) {
      return;
    }
    Unlisted unlisted = arrival.screening.refusal();
    if (unlisted != null) {
      noteStranger(unlisted);
      if (unlisted.lasting()) {
        drop(arrival);
      }
    }
  }

  private void noteStranger(Unlisted unlisted) {
    String why = unlisted.why(self.rank()) + ". " + Unlisted.WAY_OUT + ".";
    STRANGERS.add(why);
    lastStranger = why;
  }

  private void hold(Arrival arrival) {
    release(arrival);
    arrival.connection.admit();
    Purpose purpose = arrival.connection.greeting().purpose();
    if (purpose.role() == Purpose.Role.MEMBERSHIP) {
      onMembership.accept(arrival.connection);
    } else if (purpose.equals(Purpose.PROBE)) {
      arrival.connection.close();
    } else {
      greeted.add(arrival.connection);
    }
  }

  private void drop(Arrival arrival) {
    release(arrival);
    arrival.connection.close();
  }

  private void release(Arrival arrival) {
    arrivals.remove(arrival);
    arrival.connection.channel().keyFor(selector).cancel();
  }
}
