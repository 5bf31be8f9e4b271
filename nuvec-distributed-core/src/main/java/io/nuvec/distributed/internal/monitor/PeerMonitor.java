package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupHealth.PeerState;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.engine.Call;
import io.nuvec.distributed.internal.engine.CallCounts.Tally;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.monitor.Failure.Kind;
import io.nuvec.distributed.internal.monitor.RankProgress.Activity;
import io.nuvec.distributed.internal.util.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.SortedMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The monitor on the nuvec wire. Whatever one rank finds, a death, a silence or calls that differ,
 * spreads over the communicator's channel, so that every rank names the same cause.
 */
public final class PeerMonitor extends Monitor {
  /**
   * How long to wait for the cause once a data link has ended, as the peer may have closed it over
   * another rank's fault.
   */
  static final Duration NOTICE_GRACE = Duration.ofMillis(400);

  /**
   * A leaver's last packets may be lost, and TCP sends them for the fifth time after 6.2 s. Closing
   * sooner would turn the peer's next heartbeat into a reset that throws them away.
   */
  private static final Duration LONGEST_GOODBYE = Duration.ofSeconds(7);

  private final Channel channel;
  private final GroupSettings settings;
  private final Departures departures;
  private final LayoutComparison layouts;
  private final Quiesce quiesce;
  private final Stalls stalls;
  private final LongWaits longWaits;
  private final SentCounts sentCounts;
  private final ProgressReports reports;
  private final LinkUpkeep upkeep;
  private final Leaving leaving = new Leaving();
  private final CountDownLatch announced = new CountDownLatch(1);
  private boolean beatIsDue;
  private boolean heardGoodbye;
  private @Nullable Deadline childrenHearBy;

  public PeerMonitor(
      Wiring wiring, Channel channel, GroupSettings settings, CallStatistics statistics) {
    super(wiring, channel.names(), statistics);
    this.channel = channel;
    this.settings = settings;
    departures = new Departures(names, wiring.rank(), calls, settings.callTimeout());
    layouts = new LayoutComparison(wiring, calls, channel);
    longWaits = new LongWaits(settings.callTimeout());
    stalls =
        new Stalls(wiring, calls, exchange, channel, layouts, longWaits, settings.callTimeout());
    quiesce = new Quiesce(wiring, calls, channel);
    sentCounts = new SentCounts(wiring, channel);
    reports = new ProgressReports(wiring.rank(), wiring.size());
    upkeep = new LinkUpkeep(wiring, gate, exchange, channel, departures, settings.timeout());
  }

  @Override
  public Duration callTimeout() {
    return settings.callTimeout();
  }

  @Override
  public void admit() {
    if (quiesce.isRequested()) {
      awaitQuiesce();
    }
    checkDepartures();
  }

  @Override
  public void supersede(String message) {
    quiesce.request(own(Kind.SUPERSEDED, message));
  }

  /** Waits until the notice is out, since the process may exit on the exception. */
  @Override
  public DistributedException fail(Failure cause) {
    Failure first = end(cause);
    if (!first.isOrderly()) {
      Deadline.after(NOTICE_GRACE).awaitUninterruptibly(announced);
    }
    return first.toException();
  }

  @Override
  public void checkAlive() {
    super.checkAlive();
    quiesce.haltIfRequested();
    upkeep.tendIfDue();
  }

  @Override
  public void checkWait(int peer, long nanos) {
    checkAlive();
    admit();
    if (stalls.waited(nanos)) {
      // The other ranks have yet to answer, so all would seem late.
      return;
    }
    if (nanos >= settings.callTimeout().toNanos()) {
      throw fail(timedOut(settings.callTimeout(), stalls.whoIsLate(peer)));
    } else if (longWaits.isDue(nanos)) {
      logLongWait(nanos, stalls.whoIsLate(peer));
    }
  }

  @Override
  public void resumed() {
    stalls.resumed();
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
    return super.linkBroke(peer, upkeep.firstFaultOr(peer, cause));
  }

  /**
   * A peer that is calls ahead, or runs a later release, can say more of the calls, so it is asked
   * first.
   */
  @Override
  public RuntimeException callsDiffer(int peer, Call theirs) {
    Call mine = calls.current();
    if (!theirs.isKnown()
        || (mine.isCollective() && theirs.isCollective() && theirs.number() > mine.number())) {
      stalls.tellEveryRank();
      Deadline.after(NOTICE_GRACE).awaitUninterruptibly(announced);
    }
    Deadline answerBy = layouts.ask(mine, theirs);
    if (answerBy != null) {
      answerBy.awaitUninterruptibly(announced);
    }
    return super.callsDiffer(peer, theirs);
  }

  @Override
  public SortedMap<Integer, Silence> silences() {
    return downCause() == null ? channel.silences() : super.silences();
  }

  @Override
  public List<RankProgress> progress() {
    return reports.all(ownProgress(CallClock.Reading.NONE));
  }

  @Override
  public OptionalInt straggler() {
    return downCause() == null
        ? reports.straggler(ownProgress(CallClock.Reading.NONE))
        : OptionalInt.empty();
  }

  @Override
  public long session() {
    return channel.session();
  }

  @Override
  public PeerState stateOf(int peer) {
    return departures.includes(peer) ? PeerState.LEFT : super.stateOf(peer);
  }

  @Override
  protected void onStart() {
    channel.subscribe(new Inbox(), wiring.linksByPeer().keySet());
  }

  @Override
  protected void onEnd() {
    channel.wake();
  }

  @Override
  protected void lookAtPeers() {
    if (beatIsDue) {
      sentCounts.report();
      reportProgress();
    }
    stepQuiesce();
    Failure deadLink = upkeep.step(beatIsDue, /* atOnce= */ heardGoodbye);
    if (deadLink != null) {
      end(deadLink);
    }
    // Going down ends the children, and would cut off a call in one that the leaver has finished.
    Failure departure = downCause() == null ? departures.caughtUpWith() : null;
    if (departure != null
        && !children.anyIsUpWith(
            departures::includes, !Objects.requireNonNull(childrenHearBy).hasPassed())) {
      markDown(quiesce.causeOr(departure));
      exchange.wake();
    }
    if (heardGoodbye) {
      // Only now, or a sleeper could wake to find the group still up.
      heardGoodbye = false;
      exchange.wake();
    }
    String mismatch = stalls.step();
    if (mismatch != null) {
      end(own(Kind.MISMATCH, mismatch));
    }
    layouts.step();
  }

  @Override
  ShutdownNotice shutdownNotice() {
    return leaving;
  }

  private void reportProgress() {
    var news = reports.takeNews(() -> ownProgress(clock.readForReport()));
    if (!news.isEmpty()) {
      channel.spread(new Notice.Progress(news).encode(), wiring.rank());
    }
  }

  private RankProgress ownProgress(CallClock.Reading reading) {
    Map<Integer, Duration> overdue = new HashMap<>();
    silences()
        .forEach(
            (peer, silence) -> {
              if (silence.overdue()) {
                overdue.put(peer, silence.length());
              }
            });
    Activity inCall = stalls.isStalled() ? Activity.STALLED : Activity.IN_A_CALL;
    return RankProgress.of(calls, isInCall() ? inCall : Activity.BETWEEN_CALLS, reading, overdue);
  }

  private void checkDepartures() {
    Failure departure = departures.blockingCall();
    if (departure != null) {
      throw fail(quiesce.causeOr(departure));
    }
  }

  /** Holds a collective back until another rank turns out to have begun it, or none has. */
  private void awaitQuiesce() {
    Deadline deadline = Deadline.after(settings.callTimeout());
    long since = System.nanoTime();
    for (checkAlive(); quiesce.holdsCallBack(); checkAlive()) {
      long waited = System.nanoTime() - since;
      Failure reached = quiesce.reached();
      if (reached != null) {
        throw fail(reached);
      } else if (deadline.hasPassed()) {
        throw fail(timedOut(settings.callTimeout(), quiesce.whoIsLate()));
      } else if (longWaits.isDue(waited)) {
        logLongWait(waited, quiesce.whoIsLate());
      }
      checkDepartures();
      LockSupport.parkNanos(Teardown.PAUSE.toNanos());
    }
  }

  private void stepQuiesce() {
    if (quiesce.awaitsHalt()) {
      if (gate.borrow()) {
        quiesce.haltIfRequested();
        gate.leave();
      } else {
        exchange.nudge();
      }
    }
    quiesce.announceHalt();
    Failure reached = quiesce.reached();
    if (reached != null) {
      end(reached);
    }
  }

  private final class Leaving implements ShutdownNotice {
    @Override
    public Duration patience() {
      return Collections.min(List.of(settings.timeout(), LONGEST_GOODBYE));
    }

    @Override
    public void announceFailure(Failure cause) {
      // The root's own notice ends this one everywhere, and numbers the ranks rightly.
      if (!(endedByParent && channel.isRelayed())) {
        channel.sendLast(new Notice.Failed(cause).encode());
      }
      announced.countDown();
    }

    @Override
    public void announceLeaving(Failure cause) {
      sentCounts.report();
      String reason =
          cause.kind() == Kind.PEER_LEFT ? names.of(cause.rank()) + " left first" : cause.message();
      Tally finished = calls.finished().tally();
      channel.sendLast(new Notice.Goodbye(wiring.rank(), finished, reason, cause.rank()).encode());
    }

    @Override
    public boolean isConfirmed() {
      return channel.allHaveHungUp();
    }
  }

  /** Acts on each notice that is news, and passes it on. */
  private final class Inbox implements Channel.Subscriber {
    @Override
    public void received(int peer, Notice notice, byte[] message) {
      if (notice instanceof Notice.Failed failed) {
        end(failed.failure());
        channel.dismiss(peer);
      } else if (notice instanceof Notice.Goodbye goodbye && departures.add(goodbye)) {
        quiesce.left(goodbye);
        channel.dismiss(goodbye.rank());
        channel.spread(message, peer);
        heardGoodbye = true;
        childrenHearBy = Deadline.after(settings.timeout());
      } else if (notice instanceof Notice.Layout part && layouts.isNews(part)) {
        String difference = layouts.findDifference(part);
        if (difference == null) {
          channel.spread(message, peer);
        } else {
          end(own(Kind.MISMATCH, difference));
        }
      } else if (notice instanceof Notice.Progress progress) {
        reports.heard(progress);
      } else if (notice instanceof Notice.Busy) {
        upkeep.peerIsBusy(peer);
      } else if ((notice instanceof Notice.Status status && stalls.heard(status))
          || (notice instanceof Notice.Halted halted && quiesce.heard(halted))
          || (notice instanceof Notice.Sent sent && sentCounts.heard(sent))) {
        channel.spread(message, peer);
      }
    }

    @Override
    public void failed(Failure cause) {
      end(cause);
    }

    @Override
    public Channel.Progress step(boolean beat) {
      beatIsDue = beat;
      if (!PeerMonitor.this.step()) {
        return Channel.Progress.DONE;
      } else if (ending() != null) {
        return Channel.Progress.ENDING;
      }
      boolean catchingUp = childrenHearBy != null && downCause() == null;
      return catchingUp || quiesce.isRequested() || upkeep.suspectsALink()
          ? Channel.Progress.ALERT
          : Channel.Progress.IDLE;
    }
  }
}
