package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.io.Closeable;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A rank's part in one gathering at the coordinator, which is rank 0. */
public abstract sealed class Star implements Closeable permits Hub, Spoke {
  private static final Duration REPORT_INTERVAL = Duration.ofMillis(200);

  final Identity self;
  final Purpose purpose;
  final HostPort coordinator;
  final FormingWait waiting;

  /**
   * After this long without a message, the host at the other end may have vanished. That never
   * fails forming: it only makes a rank dial again, or lets its successor in. Ranks stop reporting
   * one after another as they begin to link, which takes longer the more there are.
   */
  final Duration silenceLimit;

  private Deadline nextReport = Deadline.after(Duration.ZERO);

  Star(Identity self, Purpose purpose, HostPort coordinator, FormingWait waiting) {
    this.self = self;
    this.purpose = purpose;
    this.coordinator = coordinator;
    this.waiting = waiting;
    silenceLimit = Duration.ofSeconds(2).plusMillis(50L * self.size());
  }

  /**
   * The coordinator's part on rank 0, and else that of a rank which dials it.
   *
   * @param acceptor only rank 0 needs one
   * @param purpose what the connections to rank 0 say they are for
   */
  public static Star of(
      Identity self,
      @Nullable Acceptor acceptor,
      Purpose purpose,
      HostPort coordinator,
      FormingWait waiting) {
    return self.rank() == 0
        ? new Hub(self, Objects.requireNonNull(acceptor), purpose, coordinator, waiting)
        : new Spoke(self, purpose, coordinator, waiting);
  }

  /**
   * Waits until all ranks are there, however they come and go meanwhile.
   *
   * @param address where this rank listens, if it does. For rank 0, null stands for the address
   *     that each rank knows the coordinator by.
   */
  public final Roster gather(long previousGeneration, @Nullable HostPort address)
      throws IOException {
    Decoder plan = awaitPlan(new Join(previousGeneration, address));
    long session = plan.i64();
    long highest = 0;
    List<List<HostPort>> addresses = new ArrayList<>();
    while (addresses.size() < self.size()) {
      Join join = Join.decode(plan);
      highest = Math.max(highest, join.previousGeneration());
      HostPort listening =
          join.address() == null && addresses.isEmpty() ? coordinator : join.address();
      addresses.add(listening == null ? List.of() : List.of(listening));
    }
    return new Roster(Roster.generationAfter(highest), session, self.rank(), addresses);
  }

  /** From rank 0 to all other ranks, or else to rank 0. */
  public abstract List<Connection> connections();

  @Override
  public void close() {
    connections().forEach(Connection::close);
  }

  /** Returns the fields of a {@link StarMessage#PLAN}. */
  abstract Decoder awaitPlan(Join own) throws IOException;

  /**
   * Keeps the gathering alive after the plan, if called several times a second.
   *
   * @throws IOException if it has broken up, so that the plan no longer holds
   */
  abstract void keepAlive() throws IOException;

  /** True once in each interval. */
  final boolean reportIsDue() {
    boolean due = nextReport.hasPassed();
    if (due) {
      nextReport = Deadline.after(REPORT_INTERVAL);
    }
    return due;
  }

  /** What a rank says of itself. */
  record Join(long previousGeneration, @Nullable HostPort address) {
    static Join decode(Decoder in) throws ProtocolException {
      return new Join(in.i64(), in.flag() ? new HostPort(in.text(), in.u16()) : null);
    }

    Encoder encode(Encoder out) {
      out.i64(previousGeneration).flag(address != null);
      return address == null ? out : out.text(address.host()).u16(address.port());
    }
  }
}
