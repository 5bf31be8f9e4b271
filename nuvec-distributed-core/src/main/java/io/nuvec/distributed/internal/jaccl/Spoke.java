package io.nuvec.distributed.internal.jaccl;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.control.Awaited;
import io.nuvec.distributed.internal.control.Connection;
import io.nuvec.distributed.internal.control.Deadline;
import io.nuvec.distributed.internal.control.Decoder;
import io.nuvec.distributed.internal.control.Dialer;
import io.nuvec.distributed.internal.link.Sockets;
import io.nuvec.distributed.internal.verbs.Endpoint;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The part of every rank but 0: it dials the coordinator, and needs no address of its own. */
final class Spoke implements Star {
  private static final long FIRST_RETRY_MILLIS = 2;
  private static final long SLOWEST_RETRY_MILLIS = 100;

  private final JacclContext context;
  private final HostPort address;
  private @Nullable Connection coordinator;
  private Awaited awaited;

  /** Rank 0 may give up just before this rank does, and then is not the one to look for. */
  private @Nullable Awaited absentees;

  Spoke(JacclContext context) {
    this.context = context;
    address = context.layout().coordinator();
    awaited = cannotReach("no answer");
  }

  @Override
  public Plan join(long previousGeneration, List<Endpoint> endpoints) {
    byte[] request = Plan.encodeEndpoints(Step.JOIN.message().i64(previousGeneration), endpoints);
    for (long pause = FIRST_RETRY_MILLIS; ; pause = Math.min(2 * pause, SLOWEST_RETRY_MILLIS)) {
      context.check(() -> awaited);
      try {
        Deadline deadline = context.waiting().within(Dialer.HANDSHAKE_LIMIT);
        coordinator = Dialer.greet(address, context.self(), 0, context.join(), deadline);
        coordinator.send(request);
        return awaitPlan(coordinator, endpoints.size());
      } catch (IOException e) {
        // A dial that the time limit cut short says less than the one before it.
        context.check(() -> awaited);
        awaited = cannotReach(Sockets.reason(e));
        close();
        coordinator = null;
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pause));
    }
  }

  @Override
  public void meet(Step step) throws IOException, Abandoned {
    Connection connection = Objects.requireNonNull(coordinator);
    try {
      connection.send(step.message().toBytes());
    } catch (IOException e) {
      // The coordinator may have said why it hung up.
      check();
      throw e;
    }
    // Reads one message and no more: after the last meeting, the rest belong to the group.
    Decoder answer = connection.poll();
    for (; answer == null; answer = connection.poll()) {
      context.pause(() -> context.stalledOn(0), connections());
    }
    Step answered = Step.read(answer);
    if (answered != step) {
      throw answered.outOfTurn();
    }
  }

  @Override
  public void check() throws IOException, Abandoned {
    Decoder message = Objects.requireNonNull(coordinator).poll();
    if (message != null) {
      throw Step.read(message).outOfTurn();
    }
  }

  @Override
  public Collection<Connection> connections() {
    return coordinator == null ? List.of() : List.of(coordinator);
  }

  private Plan awaitPlan(Connection connection, int cables) throws IOException {
    awaited = cannotReach("it answered, but is not forming a group");
    Deadline nextReport = Deadline.after(Step.REPORT_INTERVAL);
    while (true) {
      for (Decoder message = connection.poll(); message != null; message = connection.poll()) {
        Step step = message.choice(Step.class);
        if (step == Step.PLAN) {
          return Plan.decode(message, cables);
        } else if (step != Step.AWAITING) {
          throw step.outOfTurn();
        }
        absentees = Awaited.decode(message);
        awaited = absentees;
      }
      if (nextReport.hasPassed()) {
        nextReport = Deadline.after(Step.REPORT_INTERVAL);
        connection.send(Step.WAITING.message().toBytes());
      }
      context.pause(() -> awaited, connections());
    }
  }

  private Awaited cannotReach(String why) {
    String earlier = absentees == null ? "" : "; when last heard, " + absentees.what();
    return new Awaited(
        "rank %d could not join the coordinator at %s".formatted(context.layout().rank(), address),
        why + earlier,
        "Start rank 0");
  }
}
