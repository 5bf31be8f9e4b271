package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.Dialer;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.net.Refusal;
import io.nuvec.distributed.internal.util.Deadline;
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
import java.util.concurrent.Future;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries membership messages, as best it can. It dials a connection when there is something to
 * send, and hangs up a moment later, however busy that is. So an answer shows that the peer can be
 * dialled now, a group at rest has no connection, and none is left for a NAT to forget. It belongs
 * to the driver's thread.
 */
final class Messenger implements Closeable {
  private static final Logger log = LoggerFactory.getLogger(Messenger.class);
  private static final Duration DIAL_LIMIT = Duration.ofSeconds(5);
  private static final int MOST_WAITING_MESSAGES = 8;
  private static final int MOST_CONNECTIONS = 8192;

  /** Only for diallers that have vanished: the others hang up sooner. */
  private static final long ACCEPTED_LIFE = 10_000;

  private final Contact self;
  private final Identity identity;
  private final Participant participant;
  private final Selector selector;
  private final Executor driver;
  private final long dialledLife;
  private final Set<MemberConnection> connections = new HashSet<>();
  private final Map<Contact, MemberConnection> dialled = new HashMap<>();
  private final Map<Contact, Dial> dials = new HashMap<>();

  private long now;
  private boolean closed;

  /** {@code driver} runs a task on this messenger's thread. */
  Messenger(
      Contact self,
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
    dialledLife = rules.patience();
  }

  /** Sets the time, and ends the connections that are old, or proved an earlier secret. */
  void at(long time) {
    now = time;
    for (MemberConnection connection : List.copyOf(connections)) {
      if (!Objects.equals(connection.socket.secret(), participant.secret())
          || now - connection.openedAt >= (connection.dialled ? dialledLife : ACCEPTED_LIFE)) {
        hangUp(connection);
      } else if (connection.noticesLostPadding(now, dialledLife / 2)) {
        participant.lostLargePackets(Objects.requireNonNull(connection.peer));
      }
    }
  }

  void send(Contact to, Message message) {

    MemberConnection connection = dialled.get(to);
    if (connection != null) {
      write(connection, message);
    } else if (!closed) {
      dials.computeIfAbsent(to, Dial::new).add(message);
    }
  }

  boolean isDialling() {
    return !dials.isEmpty();
  }

  /** Takes over a connection that the listener has greeted. */
  void accept(Connection socket) {

    add(new MemberConnection(socket, null, now));
  }

  /** Reads and writes what that connection of the selector is ready for. */
  void serve(SelectionKey key) {

    MemberConnection connection = (MemberConnection) key.attachment();
    try {
      Message message;
      while (key.isValid() && (message = connection.poll()) != null) {
        participant.received(Objects.requireNonNull(connection.peer), message);
      }
      flush(connection);
    } catch (IOException e) {
      hangUp(connection);
    }
  }

  @Override
  public void close() {
    closed = true;
    dials.values().forEach(dial -> dial.task.cancel(true));
    List.copyOf(connections).forEach(this::hangUp);
  }

  private void add(MemberConnection connection) {
    if (closed || connections.size() >= MOST_CONNECTIONS) {
      connection.socket.close();
      return;
    }
    connections.add(connection);
    try {
      connection.socket.channel().register(selector, SelectionKey.OP_READ, connection);
      if (connection.dialled) {
        connection.introduce(self);
        dialled.put(Objects.requireNonNull(connection.peer), connection);
      }
    } catch (IOException e) {
      hangUp(connection);
    }
  }

  private void write(MemberConnection connection, Message message) {
    try {
      connection.send(message);
      flush(connection);
    } catch (IOException e) {
      hangUp(connection);
    }
  }

  private void flush(MemberConnection connection) throws IOException {
    if (connections.contains(connection)) {
      int ops = SelectionKey.OP_READ | (connection.socket.flush() ? 0 : SelectionKey.OP_WRITE);
      connection.socket.channel().keyFor(selector).interestOps(ops);
    }
  }

  private void hangUp(MemberConnection connection) {
    connections.remove(connection);
    dialled.remove(connection.peer, connection);
    connection.socket.close();
  }

  /** A dial in progress, with the messages that wait for it. */
  private final class Dial {
    private final Contact to;
    private final Deque<Message> waiting = new ArrayDeque<>();
    private final Identity proving = identity.proving(participant.secret());
    private final Future<?> task;

    Dial(Contact to) {
      this.to = to;
      task = Dialer.POOL.submit(this::run);
    }

    void add(Message message) {
      waiting.remove(message);
      waiting.add(message);
      if (waiting.size() > MOST_WAITING_MESSAGES) {
        waiting.remove();
      }
    }

    private void run() {
      Purpose purpose = new Purpose(Purpose.Role.MEMBERSHIP, 0, to.id());
      try {
        Connection socket =
            Dialer.greet(to.address(), proving, 0, purpose, Deadline.after(DIAL_LIMIT));
        driver.execute(() -> connected(socket));
      } catch (Throwable e) {
        driver.execute(() -> failed(e));
      }
    }

    private void connected(Connection socket) {
      dials.remove(to);
      MemberConnection connection = new MemberConnection(socket, to, now);
      Messenger.this.add(connection);
      waiting.forEach(message -> write(connection, message));
    }

    private void failed(Throwable cause) {
      dials.remove(to);
      log.debug("{} could not dial {}: {}", self, to, cause.toString());
      if (cause instanceof Error error) {
        throw error;
      } else if (cause instanceof ConnectException) {
        participant.gone(to);
      } else if (Refusal.isOfAnotherVersion(cause)) {
        participant.rejectedBy(to, JoinWaitReason.otherRelease(to, cause.getMessage()));
      } else if (Refusal.isOfAnotherSecret(cause)) {
        participant.rejectedBy(to, JoinWaitReason.otherSecret(to, cause.getMessage()));
      } else if (cause instanceof DistributedConfigurationException) {
        participant.rejectedBy(to, JoinWaitReason.otherSettings(to, cause.getMessage()));
      }
    }
  }
}
