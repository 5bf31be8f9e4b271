package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.util.Deadline;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Connects to whichever address of a host answers first. Each address gets a head start on the
 * next, so one that swallows packets costs only that long ("Happy Eyeballs").
 */
final class Connector {
  private static final Duration HEAD_START = Duration.ofMillis(250);

  private final int port;
  private final Deque<Route> untried = new ArrayDeque<>();
  private final DialFailures failures;
  private final Map<SocketChannel, Route> pending = new HashMap<>();

  /** Those that have answered a dial from a listed address, and so need none from another. */
  private final Set<InetAddress> answered = new HashSet<>();

  private Deadline nextStart = Deadline.after(Duration.ZERO);

  /**
   * Resolves the name anew, since a host may move.
   *
   * @param listed if the peer goes by it
   */
  Connector(HostPort target, @Nullable ListedHosts listed) throws IOException {
    try {
      for (InetAddress address : Addresses.resolve(target.host())) {
        addRoutes(
            address,
            listed == null || address.isLoopbackAddress() ? List.of() : listed.ownAddresses());
      }
    } catch (AddressException e) {
      throw new DistributedConfigurationException(e.explain("this rank cannot dial " + target), e);
    }
    port = target.port();
    failures = new DialFailures(target);
  }

  /**
   * A connection to an address that no earlier call has returned or found wanting.
   *
   * @throws IOException for all addresses together, once none is left or the deadline has passed
   */
  SocketChannel next(Deadline deadline) throws IOException {
    try (Selector selector = Selector.open()) {
      while (!untried.isEmpty() || !pending.isEmpty()) {
        if (!untried.isEmpty() && (pending.isEmpty() || nextStart.hasPassed())) {
          start(untried.remove(), selector);
        }
        SocketChannel connected = poll();
        if (connected != null) {
          return connected;
        }
        if (!pending.isEmpty()) {
          await(selector, deadline);
        }
      }
      throw failures.toException();
    } finally {
      pending.keySet().forEach(Sockets::closeQuietly);
      untried.addAll(pending.values());
      pending.clear();
    }
  }

  /** Notes that a connection from {@link #next} led nowhere. */
  void failed(InetAddress address, IOException cause) {
    failures.add(address, cause);
  }

  /**
   * Dials from a listed address if the system would choose another. The system's choice comes last,
   * since the peer may have no route back to the listed one.
   */
  private void addRoutes(InetAddress address, List<InetAddress> own) throws IOException {
    if (!own.isEmpty() && Addresses.routeTo(List.of(address)).filter(own::contains).isEmpty()) {
      own.stream()
          .filter(source -> source.getAddress().length == address.getAddress().length)
          .forEach(source -> untried.add(new Route(source, address)));
    }
    untried.add(new Route(null, address));
  }

  private void start(Route route, Selector selector) throws IOException {
    InetAddress address = route.target();
    if (answered.contains(address)) {
      return;
    }
    SocketChannel channel = SocketChannel.open();
    pending.put(channel, route);
    nextStart = Deadline.after(HEAD_START);
    try {
      Addresses.requireUsable(address);
      Sockets.configure(channel);
      // The port that the system picks here may be one that a rank is about to bind.
      channel.setOption(StandardSocketOptions.SO_REUSEADDR, true);
      if (route.source() != null) {
        channel.bind(new InetSocketAddress(route.source(), 0));
      }
      channel.connect(new InetSocketAddress(address, port));
      channel.register(selector, SelectionKey.OP_CONNECT);
    } catch (IOException e) {
      drop(channel, e);
    }
  }

  private @Nullable SocketChannel poll() {
    for (SocketChannel channel : List.copyOf(pending.keySet())) {
      try {
        if (channel.finishConnect()) {
          refuseItself(channel);
          noteAnswer(Objects.requireNonNull(pending.remove(channel)));
          return channel;
        }
      } catch (IOException e) {
        drop(channel, e);
      }
    }
    return null;
  }

  /** TCP lets a socket connect to itself if it was given the port that nobody listens on yet. */
  private static void refuseItself(SocketChannel channel) throws IOException {
    if (channel.getLocalAddress().equals(channel.getRemoteAddress())) {
      channel.setOption(StandardSocketOptions.SO_LINGER, 0);
      throw new ConnectException();
    }
  }

  private void await(Selector selector, Deadline deadline) throws IOException {
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("interrupted");
    }
    if (deadline.hasPassed()) {
      List.copyOf(pending.keySet())
          .forEach(channel -> drop(channel, new SocketTimeoutException("no answer")));
      throw failures.toException();
    }
    long millis = deadline.millisLeftAtLeastOne();
    selector.select(
        key -> {}, untried.isEmpty() ? millis : Math.min(millis, nextStart.millisLeftAtLeastOne()));
  }

  private void drop(SocketChannel channel, IOException cause) {
    Route route = Objects.requireNonNull(pending.remove(channel));
    failures.add(route.target(), cause);
    if (cause instanceof ConnectException) {
      noteAnswer(route);
    }
    Sockets.closeQuietly(channel);
    nextStart = Deadline.after(Duration.ZERO);
  }

  private void noteAnswer(Route route) {
    if (route.source() != null) {
      answered.add(route.target());
    }
  }

  /** With no source, the system chooses one. */
  private record Route(@Nullable InetAddress source, InetAddress target) {}
}
