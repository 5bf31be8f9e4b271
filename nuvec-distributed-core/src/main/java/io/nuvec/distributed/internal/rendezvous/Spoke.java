package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.Dialer;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.net.WaitReason;
import io.nuvec.distributed.internal.util.Backoff;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Decoder;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The part of every rank but 0: it dials the coordinator until it has the plan. */
final class Spoke extends Star {
  private @Nullable Connection connection;
  private WaitReason reason;
  private Deadline silentAt = Deadline.after(Duration.ZERO);

  /** Rank 0 may give up just before this rank does, and then is not the one to look for. */
  private @Nullable WaitReason absentees;

  Spoke(Identity self, Purpose purpose, HostPort coordinator, FormingWait waiting) {
    super(self, purpose, coordinator, waiting);
    reason = cannotJoin("no answer", "Start rank 0");
  }

  @Override
  public List<Connection> connections() {
    return connection == null ? List.of() : List.of(connection);
  }

  @Override
  Decoder awaitPlan(Join own) {
    for (Backoff backoff = new Backoff(); ; backoff.pause()) {
      waiting.check(() -> reason);
      try {
        connection =
            Dialer.greet(coordinator, self, 0, purpose, waiting.within(Dialer.HANDSHAKE_LIMIT));
        connection.send(own.encode(StarMessage.JOIN.message()).toBytes());
        return receivePlan(connection);
      } catch (Silence e) {
        // The coordinator may be back at another address.
      } catch (IOException e) {
        // A dial that the time limit cut short says less than the one before it.
        waiting.check(() -> reason);
        reason = cannotJoin(Sockets.reason(e), "Start rank 0");
      }
      close();
    }
  }

  @Override
  void keepAlive() throws IOException {
    Connection hub = Objects.requireNonNull(connection);
    while (hub.poll() != null) {
      silentAt = Deadline.after(silenceLimit);
    }
    report(hub);
  }

  private Decoder receivePlan(Connection hub) throws IOException {
    reason =
        cannotJoin(
            "it answered, but is not forming a group",
            "Check that no other process has rank "
                + self.rank()
                + " and no other job that address");
    silentAt = Deadline.after(silenceLimit);
    while (true) {
      for (Decoder message = hub.poll(); message != null; message = hub.poll()) {
        silentAt = Deadline.after(silenceLimit);
        StarMessage kind = message.kindOr(StarMessage.UNKNOWN);
        if (kind == StarMessage.PLAN) {
          return message;
        } else if (kind == StarMessage.REFUSED) {
          throw new DistributedConfigurationException(message.text());
        } else if (kind == StarMessage.AWAITING) {
          absentees = WaitReason.decode(message);
          reason = absentees;
        }
      }
      report(hub);
      waiting.pause(() -> reason, hub);
    }
  }

  private void report(Connection hub) throws IOException {
    if (silentAt.hasPassed()) {
      throw new Silence();
    }
    if (reportIsDue()) {
      hub.send(StarMessage.WAITING.message().toBytes());
    }
  }

  private WaitReason cannotJoin(String why, String wayOut) {
    String earlier =
        absentees == null ? "" : "; when last heard, " + absentees.what() + ": " + absentees.why();
    return new WaitReason(
        "rank %s could not join the coordinator at %s".formatted(self.rank(), coordinator),
        why + earlier,
        wayOut,
        List.of(0));
  }

  private static final class Silence extends IOException {
    private static final long serialVersionUID = 1;

    Silence() {
      super("the coordinator has fallen silent");
    }
  }
}
