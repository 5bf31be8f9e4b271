package io.nuvec.distributed.internal.membership;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupHealth.PeerState;
import io.nuvec.distributed.internal.collective.Call;
import io.nuvec.distributed.internal.collective.CallCounts.Tally;
import io.nuvec.distributed.internal.collective.CallStatistics;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.control.Connection;
import io.nuvec.distributed.internal.control.Deadline;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.membership.Failure.Kind;
import io.nuvec.distributed.internal.membership.Notice.Goodbye;
import io.nuvec.distributed.internal.membership.Notice.Sent;
import io.nuvec.distributed.internal.membership.Notice.Status;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The watch on the nuvec wire. Whatever one rank finds, a death, a silence or calls that differ,
 * spreads over the control connections, so that every rank names the same cause.
 */
public final class Membership extends Watch {
  private static final long LONGEST_TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long LONGEST_UNREPORTED_STALL = TimeUnit.MILLISECONDS.toNanos(400);

  /** After a control connection ends: lets a call finish whose bytes the peer had already sent. */
  private static final Duration LOSS_GRACE = Duration.ofMillis(100);

  /** After a data link ends: the peer may have closed it over another rank's fault. */
  private static final Duration NOTICE_GRACE = Duration.ofMillis(400);

  private static final Duration HANG_UP_LIMIT = Duration.ofMillis(300);

  private final GroupSettings settings;
  private final ControlNetwork network;
  private final Departures departures;
  private final Diagnosis diagnosis;
  private final long reportStallAfter;
  private final CountDownLatch announced = new CountDownLatch(1);

  /** Set by the thread in a call, while that call is stalled. */
  private volatile @Nullable Stall stall;

  // For the watching thread alone.
  private final long[] lastSentSerial;
  private long serial;
  private @Nullable Stall reportedStall;
  private List<Sent.Count> reportedCounts = List.of();
  private final Deque<Loss> losses = new ArrayDeque<>();
  private boolean heardGoodbye;

  /** Takes over the control connections, which must connect all ranks by some path. */
  public Membership(
      Wiring wiring, List<Connection> controls, GroupSettings settings, CallStatistics statistics)
      throws IOException {
    super(wiring, statistics);
    this.settings = settings;
    network = new ControlNetwork(controls, wiring.size(), settings.timeout());
    departures = new Departures(wiring.rank(), calls, settings.callTimeout());
    diagnosis = new Diagnosis(wiring.rank(), wiring.size(), calls);
    reportStallAfter = Math.min(LONGEST_UNREPORTED_STALL, settings.callTimeout().toNanos() / 4);
    lastSentSerial = new long[wiring.size()];
  }

  @Override
  public void admit() {
    Failure departure = departures.blockingCall();
    if (departure != null) {
      throw fail(departure);
    }
  }

  /** Waits until the notice is out, since the process may exit on the exception. */
  @Override
  public DistributedException fail(Failure cause) {
    Failure first = end(cause);
    if (!first.isOrderly()) {
      awaitUninterruptibly(announced, NOTICE_GRACE);
    }
    return first.toException();
  }

  @Override
  public void checkWait(int peer, long nanos) {
    checkAlive();
    admit();
    if (nanos >= reportStallAfter && stall == null) {
      reportStall();
    } else if (nanos >= settings.callTimeout().toNanos()) {
      throw fail(timedOut(settings.callTimeout(), diagnosis.whoIsLate(calls.current(), peer)));
    }
  }

  @Override
  public void resumed() {
    stall = null;
  }

  @Override
  public RuntimeException linkBroke(int peer, IOException cause) {
    Deadline deadline = Deadline.after(NOTICE_GRACE);
    while (!deadline.hasPassed()) {
      checkAlive();
      admit();
      // Between calls, a link ends only because its peer has left.
      Failure departure = departures.includes(peer) ? departures.caughtUpWith() : null;
      if (departure != null) {
        return fail(departure);
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
    }
    return super.linkBroke(peer, cause);
  }

  /** A peer that is calls ahead knows what it called in place of this one, so it is asked first. */
  @Override
  public RuntimeException callsDiffer(int peer, Call theirs) {
    Call mine = calls.current();
    if (mine.isCollective() && theirs.isCollective() && theirs.number() > mine.number()) {
      reportStall();
      awaitUninterruptibly(announced, NOTICE_GRACE);
    }
    return super.callsDiffer(peer, theirs);
  }

  @Override
  public PeerState stateOf(int peer) {
    return departures.includes(peer) ? PeerState.LEFT : super.stateOf(peer);
  }

  @Override
  void onStart() {
    newThread().start();
  }

  @Override
  void onEnd() {
    network.wake();
  }

  @Override
  void watch() throws IOException {
    long tick = Math.min(LONGEST_TICK_NANOS, Math.min(network.beatNanos(), reportStallAfter));
    Inbox inbox = new Inbox();
    Deadline nextDiagnosis = Deadline.after(Duration.ZERO);
    while (ending() == null) {
      network.poll(losses.isEmpty() ? tick : Math.min(tick, LOSS_GRACE.toNanos() / 4), inbox);
      if (network.beat()) {
        reportSent();
      }
      checkPeers();
      if (heardGoodbye) {
        // Only now, or a sleeper could wake to find the group still up.
        heardGoodbye = false;
        exchange.wake();
      }
      if (!Objects.equals(stall, reportedStall)) {
        report(stall);
      }
      if (nextDiagnosis.hasPassed()) {
        nextDiagnosis = Deadline.after(Duration.ofNanos(tick / 2));
        diagnose();
      }
    }
  }

  @Override
  void announceFailure(Failure cause) {
    network.sendLast(new Notice.Failed(cause).encode());
    announced.countDown();
    network.awaitHangUp(HANG_UP_LIMIT);
  }

  @Override
  void announceLeaving(Failure cause) {
    reportSent();
    String reason =
        cause.kind() == Kind.CLOSED ? cause.message() : "rank " + cause.rank() + " left first";
    Tally finished = calls.finished().tally();
    network.sendLast(new Goodbye(wiring.rank(), finished, reason, cause.rank()).encode());
    network.awaitHangUp(HANG_UP_LIMIT);
  }

  @Override
  void dispose() {
    network.close();
  }

  private void reportStall() {
    stall = new Stall(calls.current(), calls.begun().tally());
    network.wake();
  }

  private void checkPeers() {
    losses.removeIf(loss -> departures.includes(loss.failure().rank()));
    Loss loss = losses.peek();
    if (loss != null && loss.deadline().hasPassed()) {
      end(loss.failure());
    }
    Integer silent = network.findSilent();
    if (silent != null) {
      String message =
          ("rank %d sent no heartbeat to rank %d for %s: it is frozen or cut off. If it was only"
                  + " paused, raise nuvec.distributed.timeout.")
              .formatted(silent, wiring.rank(), Deadline.describe(settings.timeout()));
      end(new Failure(Kind.PEER_FAILED, silent, message));
    }
    Failure departure = downCause() == null && !sideIsUp() ? departures.caughtUpWith() : null;
    if (departure != null) {
      markDown(departure);
      exchange.wake();
    }
  }

  private void diagnose() {
    String mismatch = diagnosis.findMismatch();
    if (mismatch != null) {
      end(own(Kind.MISMATCH, mismatch));
    } else if (diagnosis.owesStatus()) {
      report(stall);
    }
  }

  private void report(@Nullable Stall stalled) {
    reportedStall = stalled;
    Status status =
        stalled == null
            ? new Status(wiring.rank(), ++serial, calls.begun().tally(), null)
            : new Status(wiring.rank(), ++serial, stalled.begun(), stalled.call());
    diagnosis.record(status);
    network.spread(status.encode(), wiring.rank());
  }

  private void reportSent() {
    List<Sent.Count> counts = new ArrayList<>();
    wiring
        .linksByPeer()
        .forEach(
            (peer, links) -> {
              for (int i = 0; i < links.size(); i++) {
                if (links.get(i).messagesSent() > 0) {
                  counts.add(new Sent.Count(peer, i, links.get(i).messagesSent()));
                }
              }
            });
    if (!counts.equals(reportedCounts)) {
      reportedCounts = counts;
      lastSentSerial[wiring.rank()] = ++serial;
      Sent sent = new Sent(wiring.rank(), lastSentSerial[wiring.rank()], counts);
      network.spread(sent.encode(), wiring.rank());
    }
  }

  private record Stall(Call call, Tally begun) {}

  private record Loss(Failure failure, Deadline deadline) {}

  /** Acts on each notice that is news, and passes it on. */
  private final class Inbox implements ControlNetwork.Handler {
    @Override
    public void received(int peer, Notice notice, byte[] message) {
      if (notice instanceof Notice.Failed failed) {
        end(failed.failure());
        network.dismiss(peer);
      } else if (notice instanceof Goodbye goodbye && departures.add(goodbye)) {
        network.dismiss(goodbye.rank());
        network.spread(message, peer);
        heardGoodbye = true;
      } else if ((notice instanceof Status status && diagnosis.record(status))
          || (notice instanceof Sent sent && deliver(sent))) {
        network.spread(message, peer);
      }
    }

    @Override
    public void broke(int peer, IOException cause) {
      losses.add(new Loss(lost(peer, cause), Deadline.after(LOSS_GRACE)));
    }

    private boolean deliver(Sent sent) {
      if (sent.serial() <= lastSentSerial[sent.rank()]) {
        return false;
      }
      lastSentSerial[sent.rank()] = sent.serial();
      List<Link> links = wiring.linksTo(sent.rank());
      for (Sent.Count count : sent.counts()) {
        if (count.peer() == wiring.rank() && count.link() < links.size()) {
          links.get(count.link()).peerHasSent(count.messages());
        }
      }
      return true;
    }
  }
}
