package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.engine.Call;
import io.nuvec.distributed.internal.engine.CallCounts.Tally;
import io.nuvec.distributed.internal.engine.CallLog;
import io.nuvec.distributed.internal.engine.Exchange;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Tells other ranks when a call of this one stands still, and gives their reports to a {@link
 * Diagnosis}.
 *
 * <p>Most stalls are collectives that wait for a late rank. If every rank told every other, a large
 * group would spend more on that than on its calls. So such a stall is reported only to direct
 * peers, which is enough to find calls that differ. It goes to all once it may be part of a circle
 * of waits, or will soon be logged as a long wait, which names the late ranks.
 */
final class Stalls {
  private static final long LONGEST_UNREPORTED = TimeUnit.MILLISECONDS.toNanos(400);

  private final Wiring wiring;
  private final CallLog calls;
  private final Exchange exchange;
  private final Channel channel;
  private final Diagnosis diagnosis;
  private final long reportAfterNanos;
  private final long tellAllAfterNanos;

  /** Set by the thread in a call, while that call is stalled. */
  private volatile @Nullable Stall stall;

  // For the node's thread alone.
  private long serial;
  private @Nullable Stall reported;
  private boolean reportedToAll;

  Stalls(
      Wiring wiring,
      CallLog calls,
      Exchange exchange,
      Channel channel,
      LayoutComparison layouts,
      LongWaits longWaits,
      Duration callTimeout) {
    this.wiring = wiring;
    this.calls = calls;
    this.exchange = exchange;
    this.channel = channel;
    diagnosis = new Diagnosis(channel.names(), wiring.rank(), wiring.size(), calls, layouts::ask);
    reportAfterNanos = Math.min(LONGEST_UNREPORTED, callTimeout.toNanos() / 4);
    tellAllAfterNanos = longWaits.firstNanos() / 2;
  }

  /** The current call has not moved for this long. Returns whether that is reported just now. */
  boolean waited(long nanos) {
    Stall known = stall;
    boolean forAll = nanos >= tellAllAfterNanos;
    boolean news = known == null ? nanos >= reportAfterNanos : forAll && !known.forAll();
    if (news) {
      stalled(forAll);
    }
    return news;
  }

  /** For the thread in a call: reports that call as stalled, however short its wait has been. */
  void tellEveryRank() {
    stalled(/* forAll= */ true);
  }

  void resumed() {
    stall = null;
  }

  boolean isStalled() {
    return stall != null;
  }

  /** For the thread in a call. */
  String whoIsLate(int awaited) {
    return diagnosis.whoIsLate(calls.current(), awaited);
  }

  /** Returns whether the status is to be passed on. */
  boolean heard(Notice.Status status) {
    return diagnosis.record(status) && status.forAll();
  }

  /** Reports what has changed, and describes calls that can never finish, if there are any. */
  @Nullable String step() {
    Stall now = stall;
    boolean forAll = now != null && (now.forAll() || diagnosis.knowsOfStalledTransfer());
    if (!Objects.equals(now, reported) || (forAll && !reportedToAll)) {
      // Whoever heard of the last stall must hear that it is over.
      report(now, forAll || (reported != null && reportedToAll));
    }
    String mismatch = diagnosis.findMismatch();
    if (mismatch == null && diagnosis.owesStatus()) {
      report(now, /* forAll= */ true);
    }
    return mismatch;
  }

  private void stalled(boolean forAll) {
    Call call = calls.current();
    if (!call.isCollective() && call.to() != Call.NOBODY && call.from() != Call.NOBODY) {
      // A send that is done waits for nobody, whether or not it has been received.
      boolean sending = wiring.linksTo(call.to()).stream().anyMatch(exchange::hasSendsFor);
      call = sending ? call : call.receiveAlone();
    }
    stall = new Stall(call, calls.begun().tally(), forAll || !call.isCollective());
    channel.wake();
  }

  private void report(@Nullable Stall stalled, boolean forAll) {
    reported = stalled;
    reportedToAll = forAll;
    Notice.Status status =
        stalled == null
            ? new Notice.Status(wiring.rank(), ++serial, calls.begun().tally(), null, forAll)
            : new Notice.Status(wiring.rank(), ++serial, stalled.begun(), stalled.call(), forAll);
    diagnosis.record(status);
    channel.spread(status.encode(), wiring.rank());
  }

  private record Stall(Call call, Tally begun, boolean forAll) {}
}
