package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.Dialer;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Threads;
import java.io.Closeable;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries membership messages, as best it can. It dials a line when there is something to send, and
 * hangs up when the peer has been silent for a moment. So a group at rest has no line, and none is
 * left for a NAT to forget. It belongs to the driver's thread.
 */
final class Courier implements Closeable {
  private static final Logger log = LoggerFactory.getLogger(Courier.class);
  private static final Duration DIAL_LIMIT = Duration.ofSeconds(5);
  private static final int MOST_WAITING_MESSAGES = 8;
  private static final int MOST_LINES = 8192;

  /** Only for diallers that have vanished: the others hang up sooner. */
  private static final long ACCEPTED_SILENCE_LIMIT = 10_000;

  private final Peer self;
  private final Identity identity;
  private final Participant participant;
  private final Selector selector;
  private final Executor driver;
  private final long dialledSilenceLimit;
  private final Set<Line> lines = new HashSet<>();
  private final Map<Peer, Line> dialled = new HashMap<>();
  private final Map<Peer, Dial> dials = new HashMap<>();
  private @Nullable String token;
  private long now;
  private boolean closed;

  /** {@code driver} runs a task on this courier's thread. */
  Courier(
      Peer self,
      Identity identity,
      Rules rules,
      Participant participant,
      Selector selector,
      Executor driver) {
    this.self = self;
    this.identity = identity;
    this.participant = participant;
    this.selector = selector;
    this.driver = driver;
    dialledSilenceLimit = rules.patience();
  }

  /** Sets the time, and hangs up on the silent. */
  void at(long time) {
    now = time;
    for (Line line : List.copyOf(lines)) {
      if (now - line.heardAt >= (line.dialled ? dialledSilenceLimit : ACCEPTED_SILENCE_LIMIT)) {
        hangUp(line);
      }
    }
  }

  void send(Peer to, Message message) {
    followToken();
    Line line = dialled.get(to);
    if (line != null) {
      write(line, message);
    } else if (!closed) {
      dials.computeIfAbsent(to, Dial::new).add(message);
    }
  }

  /** Takes over a connection that the listener has greeted. */
  void accept(Connection connection) {
    followToken();
    add(new Line(connection, null, now));
  }

  /** Reads and writes what that line of the selector is ready for. */
  void serve(SelectionKey key) {
    followToken();
    Line line = (Line) key.attachment();
    try {
      Message message;
      while (key.isValid() && (message = line.poll(Objects.requireNonNull(token))) != null) {
        Peer from = Objects.requireNonNull(line.peer);
        line.heardAt = now;
        dialled.getOrDefault(from, line).heardAt = now;
        participant.received(from, message);
      }
      flush(line);
    } catch (IOException e) {
      hangUp(line);
    }
  }

  @Override
  public void close() {
    closed = true;
    dials.values().forEach(dial -> dial.thread.interrupt());
    List.copyOf(lines).forEach(this::hangUp);
  }

  /** A line has proved only the token that the record had when it was opened. */
  private void followToken() {
    if (!Objects.equals(token, participant.token())) {
      token = participant.token();
      List.copyOf(lines).forEach(this::hangUp);
    }
  }

  private void add(Line line) {
    if (closed || token == null || lines.size() >= MOST_LINES) {
      line.connection.close();
      return;
    }
    lines.add(line);
    try {
      line.connection.channel().register(selector, SelectionKey.OP_READ, line);
      if (line.dialled) {
        line.introduce(self, token);
        dialled.put(Objects.requireNonNull(line.peer), line);
      }
    } catch (IOException e) {
      hangUp(line);
    }
  }

  private void write(Line line, Message message) {
    try {
      line.send(message);
      flush(line);
    } catch (IOException e) {
      hangUp(line);
    }
  }

  private void flush(Line line) throws IOException {
    if (lines.contains(line)) {
      int ops = SelectionKey.OP_READ | (line.connection.flush() ? 0 : SelectionKey.OP_WRITE);
      line.connection.channel().keyFor(selector).interestOps(ops);
    }
  }

  private void hangUp(Line line) {
    lines.remove(line);
    dialled.remove(line.peer, line);
    line.connection.close();
  }

  /** On a thread of its own, since a name server or a handshake can keep it waiting. */
  private final class Dial {
    private final Peer to;
    private final Deque<Message> waiting = new ArrayDeque<>();
    private final Thread thread;

    Dial(Peer to) {
      this.to = to;
      thread = Threads.start("nuvec-member-dial", this::run);
    }

    void add(Message message) {
      waiting.remove(message);
      waiting.add(message);
      if (waiting.size() > MOST_WAITING_MESSAGES) {
        waiting.remove();
      }
    }

    private void run() {
      Purpose purpose = new Purpose(Purpose.Role.MEMBERSHIP, false, 0, to.id());
      try {
        Connection connection =
            Dialer.greet(to.address(), identity, 0, purpose, Deadline.after(DIAL_LIMIT));
        driver.execute(() -> connected(connection));
      } catch (IOException | RuntimeException | Error e) {
        driver.execute(() -> failed(e));
      }
    }

    private void connected(Connection connection) {
      dials.remove(to);
      Line line = new Line(connection, to, now);
      Courier.this.add(line);
      waiting.forEach(message -> write(line, message));
    }

    private void failed(Throwable cause) {
      dials.remove(to);
      log.debug("{} could not dial {}: {}", self, to, cause.toString());
      if (cause instanceof ConnectException) {
        participant.gone(to);
      } else if (cause instanceof DistributedConfigurationException) {
        participant.rejectedBy(to, "it cannot work with " + to + ": " + cause.getMessage());
      }
    }
  }
}
