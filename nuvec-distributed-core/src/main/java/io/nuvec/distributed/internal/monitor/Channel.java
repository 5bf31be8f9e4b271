package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.MemberNames;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * One communicator's share of its node's control network. Peers are named by their ranks in that
 * communicator.
 *
 * <p>While the communicator forms, its messages go to a {@link Mailbox}. Then a {@link Subscriber}
 * takes over, on the node's thread, and first gets the notices that have come meanwhile.
 */
public abstract sealed class Channel permits RootChannel, RelayedChannel {
  /** How long a rank that fails waits for its peers to confirm that they know why. */
  public static final Duration HANG_UP_LIMIT = Duration.ofMillis(300);

  final Node node;
  private final RankMap ranks;
  private final Mailbox mailbox;
  private final List<EarlyNotice> earlyNotices = new ArrayList<>();
  private final CountDownLatch closed = new CountDownLatch(1);
  private final AtomicReference<@Nullable Subscription> subscription = new AtomicReference<>();
  private @Nullable Subscriber subscriber;

  Channel(Node node, RankMap ranks) {
    this.node = node;
    this.ranks = ranks;
    mailbox = new Mailbox(node, this);
  }

  public final RankMap ranks() {
    return ranks;
  }

  /** By this communicator's ranks. */
  public final MemberNames names() {
    return node.roster().names().among(ranks.members());
  }

  /** See {@link Monitor#silences}. */
  final SortedMap<Integer, Silence> silences() {
    SortedMap<Integer, Silence> byRank = new TreeMap<>();
    node.network.silences().forEach((member, silence) -> byRank.put(ranks.rankOf(member), silence));
    // Members outside this communicator have the rank -1.
    return byRank.tailMap(0);
  }

  /** The random id of the attempt at forming, or zero until all ranks have joined it. */
  public abstract long session();

  public final Mailbox mailbox() {
    return mailbox;
  }

  /** Ends forming. The communicator has links to these peers. Safe from any thread. */
  public final void subscribe(Subscriber monitor, Set<Integer> linkedPeers) {
    subscription.set(new Subscription(monitor, linkedPeers));
    wake();
  }

  /** Has the subscriber take a step soon. Safe from any thread. */
  public final void wake() {
    node.network.wake();
  }

  /** The longest that a live peer is silent, if it pauses for just less than the timeout. */
  public final long silenceLimitNanos() {
    return node.network.silenceLimitNanos();
  }

  /** False if the peer's heartbeats are overdue, so that the node may be about to fail it. */
  public final boolean hearsFrom(int peer) {
    return node.network.hearsFrom(ranks.member(peer));
  }

  /**
   * Whether it has no control connections of its own, and so learns of the root's failure at once.
   */
  public final boolean isRelayed() {
    return this instanceof RelayedChannel;
  }

  /** Sends a notice to each direct peer but one. */
  public abstract void spread(byte[] notice, int except);

  /** Sends the last notice, so that no peer sees a connection end without it. */
  public abstract void sendLast(byte[] notice);

  /** Confirms to a peer that its last notice has arrived. */
  public abstract void dismiss(int peer);

  /** Whether every peer has confirmed the last notice, or has gone. */
  public abstract boolean allHaveHungUp();

  /** The subscriber has links to these peers. */
  void linkedTo(Set<Integer> peers) {}

  /** The channel will have no subscriber. */
  abstract void stopForming();

  void hungUp(int peer) {}

  final void post(int peer, Envelope.Kind kind, byte[] content) {
    node.post(ranks.member(peer), kind, session(), content);
  }

  final boolean isSubscribed() {
    return subscriber != null || subscription.get() != null;
  }

  final boolean isClosed() {
    return closed.getCount() == 0;
  }

  final void awaitClose() {
    if (!node.hasEnded()) {
      Deadline.after(HANG_UP_LIMIT.multipliedBy(2)).awaitUninterruptibly(closed);
    }
  }

  final void fail(Failure failure) {
    if (subscriber != null) {
      subscriber.failed(failure);
    } else {
      mailbox.received(new GiveUp(failure.rank(), failure.message(), false));
    }
  }

  final void deliver(Envelope envelope) throws ProtocolException {
    int peer = ranks.rankOf(envelope.from());
    if (peer < 0) {
      throw new ProtocolException("a message comes from outside its communicator");
    }
    switch (envelope.kind()) {
      case STEP -> mailbox.received(peer, envelope.content());
      case GIVE_UP -> {
        mailbox.received(GiveUp.decode(new Decoder(envelope.content()), node.roster().size()));
        failIfFormingWasCalledOff();
      }
      case NOTICE -> deliverNotice(peer, envelope.content());
      case HANG_UP -> hungUp(peer);
      default -> {} // Of a later release.
    }
  }

  final void deliverNotice(int peer, byte[] message) throws ProtocolException {
    Notice notice = Notice.decode(new Decoder(message), ranks.size());
    if (notice instanceof Notice.Heartbeat) {
      return;
    }
    if (subscriber != null) {
      subscriber.received(peer, notice, message);
    } else {
      earlyNotices.add(new EarlyNotice(peer, notice, message));
    }
  }

  /** Lets the subscriber, or else the mailbox, do what is due. */
  final Progress step(boolean beat) {
    if (isClosed()) {
      return Progress.DONE;
    }
    Subscription taken = subscriber == null ? subscription.get() : null;
    if (taken != null) {
      subscriber = taken.monitor();
      linkedTo(taken.linkedPeers());
      earlyNotices.forEach(
          early -> taken.monitor().received(early.peer, early.notice, early.message));
      earlyNotices.clear();
      failIfFormingWasCalledOff();
    }
    Progress progress = subscriber != null ? subscriber.step(beat) : mailbox.step();
    if (progress == Progress.DONE) {
      closed.countDown();
    }
    return progress;
  }

  /** A rank may give up after its last vote, when the others have finished forming. */
  private void failIfFormingWasCalledOff() {
    GiveUp reason = mailbox.whyOff();
    if (subscriber != null && reason != null) {
      int culprit = ranks.rankOf(reason.member());
      String message =
          "%s did not finish forming (%s)"
              .formatted(node.roster().names().of(reason.member()), reason.why());
      subscriber.failed(
          new Failure(Failure.Kind.PEER_FAILED, culprit < 0 ? ranks.rank() : culprit, message));
    }
  }

  /** How soon a channel needs its next step, if nothing arrives. From the least urgent. */
  public enum Progress {
    /** Never: it has released everything. */
    DONE,
    /** With the heartbeats. */
    IDLE,
    /** It waits for something that wakes nobody, such as a call's end or a short deadline. */
    ALERT,
    /** The same, and a thread waits in {@code close}. */
    ENDING
  }

  /** What watches over a formed communicator. Only the node's thread calls it. */
  public interface Subscriber {
    void received(int peer, Notice notice, byte[] message);

    void failed(Failure cause);

    /**
     * Does what is due, without blocking. {@code beat} says that heartbeats have just been sent.
     */
    Progress step(boolean beat);
  }

  private record Subscription(Subscriber monitor, Set<Integer> linkedPeers) {}

  @SuppressWarnings("ArrayRecordComponent") // Never compared or printed.
  private record EarlyNotice(int peer, Notice notice, byte[] message) {}
}
