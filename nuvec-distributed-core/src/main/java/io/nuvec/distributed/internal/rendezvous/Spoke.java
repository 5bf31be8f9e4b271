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
import io.nuvec.distributed.internal.rendezvous.Negotiation.Decider;
import io.nuvec.distributed.internal.util.Backoff;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Decoder;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The part of every rank but 0: it dials the coordinator until it has its plan. */
final class Spoke implements Star {

  private final Identity self;
  private final Purpose purpose;
  private final HostPort address;
  private final FormingWait waiting;
  private final Duration silenceLimit;
  private @Nullable Connection coordinator;
  private WaitReason awaited;
  private Deadline silentAt = Deadline.after(Duration.ZERO);
  private Deadline nextReport = Deadline.after(Duration.ZERO);

  /** Rank 0 may give up just before this rank does, and then is not the one to look for. */
  private @Nullable WaitReason absentees;

  Spoke(Identity self, Purpose purpose, int size, HostPort address, FormingWait waiting) {
    this.self = self;
    this.purpose = purpose;
    this.address = address;
    this.waiting = waiting;
    silenceLimit = Star.silenceLimit(size);
    awaited = cannotReach("no answer", "Start rank 0");
  }

  @Override
  public Decoder join(byte[] own, Decider unused) {
    for (Backoff backoff = new Backoff(); ; backoff.pause()) {
      waiting.check(() -> awaited);
      try {
        coordinator =
            Dialer.greet(address, self, 0, purpose, waiting.within(Dialer.HANDSHAKE_LIMIT));
        coordinator.send(own);
        Decoder plan = awaitPlan(coordinator);
        if (plan != null) {
          return plan;
        }
      } catch (IOException e) {
        // A dial that the time limit cut short says less than the one before it.
        waiting.check(() -> awaited);
        awaited = cannotReach(Sockets.reason(e), "Start rank 0");
      }
      close();
      coordinator = null;
    }
  }

  @Override
  public void keepAlive() throws IOException {
    Connection connection = Objects.requireNonNull(coordinator);
    while (connection.poll() != null) {
      silentAt = Deadline.after(silenceLimit);
    }
    if (silentAt.hasPassed()) {
      throw new SocketTimeoutException("the coordinator has fallen silent");
    }
    report(connection);
  }

  @Override
  public List<Connection> connections() {
    return coordinator == null ? List.of() : List.of(coordinator);
  }

  /** Null if the coordinator falls silent. It may be back at another address. */
  private @Nullable Decoder awaitPlan(Connection connection) throws IOException {
    awaited =
        cannotReach(
            "it answered, but is not forming a group",
            "Check that no other process has rank %d and no other job that address"
                .formatted(self.rank()));
    silentAt = Deadline.after(silenceLimit);
    nextReport = Deadline.after(StarMessage.REPORT_INTERVAL);
    ByteArrayOutputStream parts = new ByteArrayOutputStream();
    while (true) {
      for (Decoder message = connection.poll(); message != null; message = connection.poll()) {
        silentAt = Deadline.after(silenceLimit);
        Decoder plan = read(message, parts);
        if (plan != null) {
          return plan;
        }
      }
      if (silentAt.hasPassed()) {
        return null;
      }
      report(connection);
      waiting.pause(() -> awaited, connection);
    }
  }

  /** Returns the plan, if this message is it or completes it. */
  private @Nullable Decoder read(Decoder message, ByteArrayOutputStream parts) throws IOException {
    StarMessage step = message.choice(StarMessage.class);
    switch (step) {
      case PLAN -> {
        return message;
      }
      case PART -> {
        parts.writeBytes(message.bytes());
        return message.flag() ? read(new Decoder(parts.toByteArray()), parts) : null;
      }
      case AWAITING -> {
        absentees = WaitReason.decode(message);
        awaited = absentees;
        return null;
      }
      case REFUSED -> throw new DistributedConfigurationException(message.text());
      default -> throw step.outOfTurn();
    }
  }

  private void report(Connection connection) throws IOException {
    if (nextReport.hasPassed()) {
      nextReport = Deadline.after(StarMessage.REPORT_INTERVAL);
      connection.send(StarMessage.WAITING.message().toBytes());
    }
  }

  private WaitReason cannotReach(String why, String wayOut) {
    String earlier =
        absentees == null ? "" : "; when last heard, " + absentees.what() + ": " + absentees.why();
    return new WaitReason(
        "rank %d could not join the coordinator at %s".formatted(self.rank(), address),
        why + earlier,
        wayOut);
  }
}
