package io.nuvec.distributed.internal.ring;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.control.Connection;
import io.nuvec.distributed.internal.control.Deadline;
import io.nuvec.distributed.internal.control.Dialer;
import io.nuvec.distributed.internal.control.Purpose;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Dials ranks that are not neighbours, all at once and only briefly: in a loop of cables none of
 * them can be reached.
 */
final class DirectLinks implements Closeable {
  private static final Logger log = LoggerFactory.getLogger(DirectLinks.class);
  private static final Duration LIMIT = Duration.ofMillis(1500);

  private final RingContext ring;
  private final Deadline deadline = Deadline.after(LIMIT);
  private final List<Thread> threads = new ArrayList<>();

  // Guarded by this.
  private final List<Connection> connections = new ArrayList<>();
  private int unanswered;
  private boolean failed;
  private boolean closed;

  DirectLinks(RingContext ring) {
    this.ring = ring;
  }

  synchronized void dial(int peer, Purpose purpose) {
    HostPort address = ring.addressOf(peer, 0);
    if (address.isPlaceholder()) {
      failed = true;
      return;
    }
    unanswered++;
    Thread thread =
        new Thread(() -> run(peer, address, purpose), "nuvec-dial-" + ring.layout().rank());
    thread.setDaemon(true);
    threads.add(thread);
    thread.start();
  }

  /** Whether {@link #allCameUp} is final. */
  synchronized boolean isSettled() {
    return failed || unanswered == 0;
  }

  synchronized boolean allCameUp() {
    return !failed && unanswered == 0;
  }

  /** The caller then owns them. */
  synchronized List<Connection> take() {
    List<Connection> taken = List.copyOf(connections);
    connections.clear();
    return taken;
  }

  @Override
  public synchronized void close() {
    closed = true;
    threads.forEach(Thread::interrupt);
    take().forEach(Connection::close);
  }

  private void run(int peer, HostPort address, Purpose purpose) {
    try {
      arrived(Dialer.greet(address, ring.self(), peer, purpose, deadline));
    } catch (IOException | RuntimeException e) {
      log.debug(
          "rank {} has no direct link to rank {} at {}", ring.layout().rank(), peer, address, e);
      synchronized (this) {
        failed = true;
      }
    }
    ring.waiting().wake();
  }

  private synchronized void arrived(Connection connection) {
    connections.add(connection);
    unanswered--;
    if (closed) {
      close();
    }
  }
}
