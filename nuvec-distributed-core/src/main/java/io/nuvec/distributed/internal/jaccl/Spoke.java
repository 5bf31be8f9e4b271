package io.nuvec.distributed.internal.jaccl;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.control.Awaited;
import io.nuvec.distributed.internal.control.Connection;
import io.nuvec.distributed.internal.control.Deadline;
import io.nuvec.distributed.internal.control.Decoder;
import io.nuvec.distributed.internal.control.Dialer;
import io.nuvec.distributed.internal.control.FormingWait;
import io.nuvec.distributed.internal.control.StarMessage;
import io.nuvec.distributed.internal.link.Sockets;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The part of every rank but 0: it dials the coordinator, and needs no address of its own. */
final class Spoke implements Star {
  private static final long FIRST_RETRY_MILLIS = 2;
  private static final long SLOWEST_RETRY_MILLIS = 100;

  private final StarRendezvous star;
  private final FormingWait waiting;
  private final HostPort address;
  private @Nullable Connection coordinator;
  private Awaited awaited;

  /** Rank 0 may give up just before this rank does, and then is not the one to look for. */
  private @Nullable Awaited absentees;

  Spoke(StarRendezvous star, FormingWait waiting) {
    this.star = star;
    this.waiting = waiting;
    address = star.transport().layout().coordinator();
    awaited = cannotReach("no answer");
  }

  @Override
  public Plan join(Join own) {
    for (long pause = FIRST_RETRY_MILLIS; ; pause = Math.min(2 * pause, SLOWEST_RETRY_MILLIS)) {
      waiting.check(() -> awaited);
      try {
        Deadline deadline = waiting.within(Dialer.HANDSHAKE_LIMIT);
        coordinator = Dialer.greet(address, star.self(), 0, star.join(), deadline);
        coordinator.send(own.encode());
        return awaitPlan(coordinator, own.endpoints().size());
      } catch (IOException e) {
        // A dial that the time limit cut short says less than the one before it.
        waiting.check(() -> awaited);
        awaited = cannotReach(Sockets.reason(e));
        close();
        coordinator = null;
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pause));
    }
  }

  @Override
  public List<Connection> connections() {
    return coordinator == null ? List.of() : List.of(coordinator);
  }

  private Plan awaitPlan(Connection connection, int cables) throws IOException {
    awaited = cannotReach("it answered, but is not forming a group");
    Deadline nextReport = Deadline.after(StarMessage.REPORT_INTERVAL);
    while (true) {
      for (Decoder message = connection.poll(); message != null; message = connection.poll()) {
        StarMessage step = message.choice(StarMessage.class);
        if (step == StarMessage.PLAN) {
          return Plan.decode(message, cables);
        } else if (step != StarMessage.AWAITING) {
          throw step.outOfTurn();
        }
        absentees = Awaited.decode(message);
        awaited = absentees;
      }
      if (nextReport.hasPassed()) {
        nextReport = Deadline.after(StarMessage.REPORT_INTERVAL);
        connection.send(StarMessage.WAITING.message().toBytes());
      }
      waiting.pause(() -> awaited, connection);
    }
  }

  private Awaited cannotReach(String why) {
    String earlier = absentees == null ? "" : "; when last heard, " + absentees.what();
    return new Awaited(
        "rank %d could not join the coordinator at %s".formatted(star.self().rank(), address),
        why + earlier,
        "Start rank 0");
  }
}
