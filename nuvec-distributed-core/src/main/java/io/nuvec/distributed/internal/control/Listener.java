package io.nuvec.distributed.internal.control;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.control.Purpose.Role;
import io.nuvec.distributed.internal.link.Sockets;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Accepts and greets connections on a thread of its own, and holds them until forming takes them.
 *
 * <p>Nothing that a dialler does can hold up another or end forming: one that cannot join is turned
 * away, and the reason is kept for the error if the group then fails to form.
 */
public final class Listener implements Closeable {
  private static final Logger log = LoggerFactory.getLogger(Listener.class);
  private static final int MOST_ARRIVALS = 1024;
  private static final int MOST_INDEXES = 16;
  private static final long SWEEP_MILLIS = 1000;

  private final Identity self;
  private final ServerSockets servers;
  private final Selector selector;
  private final Consumer<byte[]> onForeignBytes;
  private final Thread thread;

  // Guarded by this.
  private final List<Arrival> arrivals = new ArrayList<>();
  private final Map<Slot, Connection> greeted = new HashMap<>();
  private boolean keepsStrangers = true;

  private volatile Runnable onChange = () -> {};
  private volatile @Nullable String lastRefusal;
  private volatile boolean closed;

  private Listener(Identity self, ServerSockets servers, Consumer<byte[]> onForeignBytes)
      throws IOException {
    this.self = self;
    this.servers = servers;
    this.onForeignBytes = onForeignBytes;
    selector = Selector.open();
    for (ServerSocketChannel server : servers.channels()) {
      server.register(selector, SelectionKey.OP_ACCEPT);
    }
    thread = new Thread(this::run, "nuvec-listener-" + self.rank());
    thread.setDaemon(true);
  }

  /**
   * Binds the addresses, and has {@code wait} follow the new listener.
   *
   * @param onForeignBytes hears the first bytes of each dialler that is neither ours nor HTTP
   */
  public static Listener open(
      List<HostPort> addresses, Identity self, FormingWait wait, Consumer<byte[]> onForeignBytes) {
    ServerSockets servers = ServerSockets.bind(addresses, self, wait);
    try {
      Listener listener = new Listener(self, servers, onForeignBytes);
      wait.follow(listener);
      listener.thread.start();
      return listener;
    } catch (IOException e) {
      servers.close();
      throw FormingWait.cannotForm(e);
    }
  }

  /** The newest connection from that rank for exactly that purpose, which the caller then owns. */
  public synchronized @Nullable Connection take(int from, Purpose purpose) {
    Slot slot = new Slot(from, purpose);
    Connection connection = greeted.get(slot);
    return connection != null && connection.greeting().purpose().equals(purpose)
        ? greeted.remove(slot)
        : null;
  }

  /** Closes what is still held for an attempt that is over. */
  public synchronized void discard(long session) {
    for (Connection connection : List.copyOf(greeted.values())) {
      Purpose purpose = connection.greeting().purpose();
      if (purpose.session() == session && purpose.role() != Role.JOIN) {
        Sockets.closeQuietly(take(connection.peer(), purpose));
      }
    }
  }

  /**
   * Once every address has a connection that has not greeted, hands over for each, in order, the
   * one likeliest to be the left neighbour, with the bytes already read from it.
   */
  public synchronized boolean takeStrangers(BiConsumer<SocketChannel, byte[]> taker) {
    List.copyOf(arrivals).forEach(this::advance);
    List<Arrival> chosen = new ArrayList<>();
    for (int address = 0; address < servers.entries(); address++) {
      int wanted = address;
      arrivals.stream()
          .filter(arrival -> arrival.address == wanted && arrival.isStranger())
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

  /** From now on, a connection that does not greet is closed after a while. */
  public synchronized void expireStrangers() {
    keepsStrangers = false;
  }

  /** Returns once the ports are free. */
  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    // Strangers go first: a refused dial while they stay open would mean "MLX" to the left rank.
    arrivals.forEach(arrival -> arrival.connection.close());
    Sockets.closeQuietly(selector);
    servers.close();
    greeted.values().forEach(Connection::close);
    arrivals.clear();
    greeted.clear();
    onChange.run();
  }

  boolean isClosed() {
    return closed;
  }

  @Nullable String lastRefusal() {
    return lastRefusal;
  }

  /** Follows a new forming, to which earlier refusals mean nothing. */
  void onChange(Runnable action) {
    onChange = action;
    lastRefusal = null;
  }

  private void run() {
    try {
      while (!closed) {
        List<SelectionKey> ready = new ArrayList<>();
        selector.select(ready::add, SWEEP_MILLIS);
        if (!serve(ready)) {
          // Accepting fails at once, again and again, while the process is out of descriptors.
          LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
        }
      }
    } catch (IOException | RuntimeException e) {
      if (!closed) {
        log.error("rank {} can no longer accept connections", self.rank(), e);
      }
    } finally {
      close();
    }
  }

  private synchronized boolean serve(List<SelectionKey> ready) {
    boolean healthy = true;
    for (SelectionKey key : ready) {
      if (key.isValid() && key.attachment() instanceof Arrival arrival) {
        advance(arrival);
      } else if (key.isValid()) {
        healthy &= accept((ServerSocketChannel) key.channel());
      }
    }
    for (Arrival arrival : List.copyOf(arrivals)) {
      boolean expired = arrival.deadline.hasPassed() && !(keepsStrangers && arrival.isStranger());
      if (expired || arrivals.size() > MOST_ARRIVALS) {
        drop(arrival);
      }
    }
    if (!ready.isEmpty()) {
      onChange.run();
    }
    return healthy;
  }

  private boolean accept(ServerSocketChannel server) {
    SocketChannel channel = null;
    try {
      channel = server.accept();
      if (channel != null) {
        Sockets.configure(channel);
        Arrival arrival = new Arrival(channel, servers.entryOf(server), self);
        channel.register(selector, SelectionKey.OP_READ, arrival);
        arrivals.add(arrival);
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
    } catch (Arrival.Refusal refusal) {
      String why = String.valueOf(refusal.getMessage());
      if (!why.equals(lastRefusal)) {
        log.warn("rank {} turned a rank away: {}", self.rank(), why);
      }
      lastRefusal = why;
      drop(arrival);
      return;
    }
    if (arrival.stage() == Arrival.Stage.READY) {
      hold(arrival);
    } else if (!arrival.wantsToRead()) {
      arrival.connection.channel().keyFor(selector).interestOps(0);
    }
    if (arrival.stage() == Arrival.Stage.FOREIGN && before != Arrival.Stage.FOREIGN) {
      onForeignBytes.accept(arrival.opening());
    }
  }

  private void hold(Arrival arrival) {
    release(arrival);
    Connection connection = arrival.connection;
    Purpose purpose = connection.greeting().purpose();
    Sockets.closeQuietly(
        purpose.index() < MOST_INDEXES
            ? greeted.put(new Slot(connection.peer(), purpose), connection)
            : connection);
  }

  private void drop(Arrival arrival) {
    release(arrival);
    arrival.connection.close();
  }

  private void release(Arrival arrival) {
    arrivals.remove(arrival);
    arrival.connection.channel().keyFor(selector).cancel();
  }

  /**
   * A purpose without its session, so that a newer attempt's connection replaces an older one's.
   */
  private record Slot(int from, Role role, boolean side, int index) {
    Slot(int from, Purpose purpose) {
      this(from, purpose.role(), purpose.side(), purpose.index());
    }
  }
}
