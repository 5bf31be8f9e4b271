package io.nuvec.distributed.internal.membership;

import io.nuvec.distributed.internal.control.Connection;
import io.nuvec.distributed.internal.control.Deadline;
import io.nuvec.distributed.internal.control.Decoder;
import io.nuvec.distributed.internal.link.Sockets;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A rank's control connections: it sends heartbeats on each, and says which have broken or fallen
 * silent. They may form any graph that connects all ranks. Only the watching thread uses it.
 */
final class ControlNetwork {
  private static final long SLOWEST_BEAT_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
  private static final long FASTEST_BEAT_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
  private static final int BEATS_PER_TIMEOUT = 4;
  private static final int MOST_MESSAGES_A_TURN = 256;
  private static final byte[] HEARTBEAT = new Notice.Heartbeat().encode();

  private final int size;
  private final long timeoutNanos;
  private final long beatNanos;
  private final Selector selector;
  private final List<Line> lines = new ArrayList<>();
  private long lastBeat;
  private long lastLook;

  ControlNetwork(List<Connection> connections, int size, Duration timeout) throws IOException {
    this.size = size;
    timeoutNanos = timeout.toNanos();
    selector = Selector.open();
    lastLook = System.nanoTime();
    lastBeat = lastLook;
    long shortest = timeoutNanos;
    for (Connection connection : connections) {
      Line line = new Line(connection, lastLook);
      connection.channel().register(selector, SelectionKey.OP_READ, line);
      lines.add(line);
      shortest = Math.min(shortest, connection.greeting().timeout().toNanos());
    }
    beatNanos = beatFor(shortest);
  }

  long beatNanos() {
    return beatNanos;
  }

  /** Sleeps until a message, {@link #wake} or the limit, and hands over what has arrived. */
  void poll(long limitNanos, Handler handler) throws IOException {
    List<Line> ready = new ArrayList<>();
    long millis = Math.max(1, TimeUnit.NANOSECONDS.toMillis(limitNanos));
    selector.select(key -> ready.add((Line) key.attachment()), millis);
    for (Line line : ready) {
      try {
        read(line, handler);
      } catch (IOException e) {
        if (lines.contains(line)) {
          // It stays open for the notice: the peer would take a bare end for this rank's death.
          line.broken = true;
          line.connection.channel().keyFor(selector).cancel();
          handler.broke(line.connection.peer(), e);
        }
      }
    }
  }

  /** Sends heartbeats if it is time, and says whether it was. */
  boolean beat() {
    long now = System.nanoTime();
    if (now - lastBeat < beatNanos) {
      return false;
    }
    lastBeat = now;
    lines.forEach(line -> line.send(HEARTBEAT));
    return true;
  }

  /** A peer that has been silent for longer than the timeout. */
  @Nullable Integer findSilent() {
    long now = System.nanoTime();
    // Time that this process spent stopped is not held against the others, which may have been too.
    long missed = Math.max(0, now - lastLook - 2 * beatNanos);
    lastLook = now;
    Integer silent = null;
    for (Line line : lines) {
      line.heard = Math.min(now, line.heard + missed);
      // A peer's silence starts up to two beats before its stop does.
      if (now - line.heard > timeoutNanos + 2 * beatFor(timeoutNanos)) {
        silent = line.connection.peer();
      }
    }
    return silent;
  }

  /** Sends once to each peer but {@code except}. */
  void spread(byte[] message, int except) {
    Set<Integer> told = new HashSet<>(Set.of(except));
    for (Line line : lines) {
      if (told.add(line.connection.peer())) {
        line.send(message);
      }
    }
  }

  /** Closes the connections to a peer, which tells it that its goodbye has arrived. */
  void dismiss(int peer) {
    for (Line line : List.copyOf(lines)) {
      if (line.connection.peer() == peer) {
        line.connection.close();
        lines.remove(line);
      }
    }
  }

  /** Sends a last message on every connection, so that no peer sees one end without it. */
  void sendLast(byte[] message) {
    lines.forEach(line -> line.send(message));
  }

  /** Waits for the peers to close: closing first could reset a connection, and lose its message. */
  void awaitHangUp(Duration limit) {
    Deadline deadline = Deadline.after(limit);
    Handler deaf =
        new Handler() {
          @Override
          public void received(int peer, Notice notice, byte[] message) {
            if (notice instanceof Notice.Failed
                || (notice instanceof Notice.Goodbye goodbye && goodbye.rank() == peer)) {
              dismiss(peer);
            }
          }

          @Override
          public void broke(int peer, IOException cause) {}
        };
    try {
      while (!lines.stream().allMatch(line -> line.broken) && !deadline.hasPassed()) {
        poll(TimeUnit.MILLISECONDS.toNanos(deadline.millisLeftAtLeastOne()), deaf);
      }
    } catch (IOException e) {
      // The connections are about to be closed in any case.
    }
  }

  /** Safe from any thread. */
  synchronized void wake() {
    if (selector.isOpen()) {
      selector.wakeup();
    }
  }

  synchronized void close() {
    Sockets.closeQuietly(selector);
    lines.forEach(line -> line.connection.close());
  }

  private void read(Line line, Handler handler) throws IOException {
    for (int i = 0; i < MOST_MESSAGES_A_TURN && line.connection.channel().isOpen(); i++) {
      Decoder message = line.connection.poll();
      if (message == null) {
        return;
      }
      line.heard = System.nanoTime();
      handler.received(line.connection.peer(), Notice.decode(message, size), message.message());
    }
  }

  private static long beatFor(long timeoutNanos) {
    return Math.max(
        FASTEST_BEAT_NANOS, Math.min(timeoutNanos / BEATS_PER_TIMEOUT, SLOWEST_BEAT_NANOS));
  }

  interface Handler {
    void received(int peer, Notice notice, byte[] message);

    void broke(int peer, IOException cause);
  }

  private static final class Line {
    final Connection connection;
    long heard;
    boolean broken;

    Line(Connection connection, long now) {
      this.connection = connection;
      heard = now;
    }

    void send(byte[] message) {
      try {
        connection.send(message);
      } catch (IOException e) {
        // Reading finds the break too, and first finds the notice that may explain it.
      }
    }
  }
}
