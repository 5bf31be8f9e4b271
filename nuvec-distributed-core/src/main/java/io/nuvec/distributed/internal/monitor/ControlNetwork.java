package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.SharedSelector;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.RunningClock;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A node's control connections: it sends heartbeats on each, and says which have broken or fallen
 * silent. They may form any graph that connects all members. Only the node's thread uses it.
 */
final class ControlNetwork {
  private static final long SLOWEST_BEAT_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
  private static final long FASTEST_BEAT_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
  private static final int BEATS_PER_TIMEOUT = 4;
  private static final int MOST_MESSAGES_A_TURN = 256;
  private static final byte[] HEARTBEAT = new Notice.Heartbeat().encode();

  private final int size;
  private final long timeoutNanos;
  private final SharedSelector selector;
  private final List<Line> lines = new ArrayList<>();
  private long beatNanos;
  private long lastBeat = System.nanoTime();
  private final RunningClock clock;

  ControlNetwork(int size, Duration timeout) throws IOException {
    this.size = size;
    timeoutNanos = timeout.toNanos();
    beatNanos = beatFor(timeoutNanos);
    clock = new RunningClock(2 * beatNanos);
    selector = new SharedSelector();
  }

  /** Heartbeats suit the shortest timeout of any peer. */
  void add(Connection connection) {
    Line line = new Line(connection, clock.read());
    lines.add(line);
    beatNanos = Math.min(beatNanos, beatFor(connection.greeting().timeout().toNanos()));
    try {
      connection.channel().register(selector.get(), SelectionKey.OP_READ, line);
      line.flush();
    } catch (ClosedChannelException e) {
      throw new UncheckedIOException(e);
    }
  }

  long beatNanos() {
    return beatNanos;
  }

  /** A peer's silence starts up to two beats before its stop does. */
  long silenceLimitNanos() {
    return timeoutNanos + 2 * beatFor(timeoutNanos);
  }

  boolean hearsFrom(int peer) {
    long now = clock.read();
    return lines.stream()
        .noneMatch(line -> line.peer == peer && now - line.heard > 2 * beatFor(timeoutNanos));
  }

  boolean connectsTo(int peer) {
    return lines.stream().anyMatch(line -> line.peer == peer);
  }

  long nanosToNextBeat() {
    return lastBeat + beatNanos - System.nanoTime();
  }

  /** Sleeps until a message, {@link #wake} or the limit, and hands over what has arrived. */
  void poll(long limitNanos, Handler handler) {
    List<Line> ready = new ArrayList<>();
    long millis = Math.max(1, TimeUnit.NANOSECONDS.toMillis(limitNanos + 999_999));
    try {
      selector.get().select(key -> ready.add((Line) key.attachment()), millis);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    for (Line line : ready) {
      try {
        line.flush();
        read(line, handler);
      } catch (IOException e) {
        if (lines.contains(line)) {
          // It stays open for the notice: the peer would take a bare end for this rank's death.
          line.broken = true;
          line.connection.channel().keyFor(selector.get()).cancel();
          handler.broke(line.peer, e);
        }
      }
    }
  }

  /** Sends heartbeats if it is time, and says whether it was. */
  boolean beat() {
    if (nanosToNextBeat() > 0) {
      return false;
    }
    lastBeat = System.nanoTime();
    sendOnEveryLine(HEARTBEAT);
    return true;
  }

  /** A peer that has been silent for longer than the timeout. */
  @Nullable Integer findSilent() {
    long now = clock.read();
    Integer silent = null;
    for (Line line : lines) {

      if (now - line.heard > silenceLimitNanos()) {
        silent = line.peer;
      }
    }
    return silent;
  }

  /** Sends once to each peer but {@code except}. */
  void spread(byte[] message, int except) {
    Set<Integer> told = new HashSet<>(Set.of(except));
    for (Line line : lines) {
      if (told.add(line.peer)) {
        line.send(message);
      }
    }
  }

  /**
   * Sends towards a member, by the peer that is nearest to it round the ring and is not the one
   * that the message came from. That finds the way in a ring, a star and a mesh.
   */
  void route(byte[] message, int member, int cameFrom) {
    lines.stream()
        .filter(line -> line.peer != cameFrom)
        .min(Comparator.comparingInt(line -> RankMap.distance(line.peer, member, size)))
        .ifPresent(line -> line.send(message));
  }

  void sendOnEveryLine(byte[] message) {
    lines.forEach(line -> line.send(message));
  }

  /** Closes the connections to a peer. */
  void disconnect(int peer) {
    for (Line line : List.copyOf(lines)) {
      if (line.peer == peer) {
        line.connection.close();
        lines.remove(line);
      }
    }
  }

  /** Lets the peers read all that was sent, and then the end. Closing could lose the last of it. */
  void endOutput() {
    lines.forEach(line -> Sockets.closeQuietly(line.connection.channel()::shutdownOutput));
  }

  boolean allHaveHungUp() {
    return lines.stream().allMatch(line -> line.broken);
  }

  /** Safe from any thread. */
  void wake() {
    selector.wake();
  }

  void close() {
    selector.close();
    lines.forEach(line -> line.connection.close());
  }

  private void read(Line line, Handler handler) throws IOException {
    for (int i = 0; i < MOST_MESSAGES_A_TURN && line.connection.channel().isOpen(); i++) {
      Decoder message = line.connection.poll();
      if (message == null) {
        return;
      }
      line.heard = clock.read();
      handler.received(line.peer, message);
    }
  }

  private static long beatFor(long timeoutNanos) {
    return Math.max(
        FASTEST_BEAT_NANOS, Math.min(timeoutNanos / BEATS_PER_TIMEOUT, SLOWEST_BEAT_NANOS));
  }

  interface Handler {
    void received(int peer, Decoder message) throws ProtocolException;

    void broke(int peer, IOException cause);
  }

  private final class Line {
    final Connection connection;
    final int peer;
    long heard;
    boolean broken;

    Line(Connection connection, long now) {
      heard = now;
      this.connection = connection;
      peer = connection.peer();
    }

    void send(byte[] message) {
      try {
        connection.send(message);
      } catch (IOException e) {
        // Reading finds the break too, and first finds the notice that may explain it.
      }
      flush();
    }

    /**
     * What the socket does not take now goes when it has room, and not only with the next
     * heartbeat.
     */
    void flush() {
      boolean done;
      try {
        done = connection.flush();
      } catch (IOException e) {
        done = true;
      }
      SelectionKey key = connection.channel().keyFor(selector.get());
      if (key != null && key.isValid()) {
        key.interestOps(SelectionKey.OP_READ | (done ? 0 : SelectionKey.OP_WRITE));
      }
    }
  }
}
