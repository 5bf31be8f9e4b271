package io.nuvec.distributed.internal.node;

import io.nuvec.distributed.internal.control.Deadline;
import io.nuvec.distributed.internal.control.Decoder;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/**
 * One communicator's share of its node's control network. Peers are named by their ranks in that
 * communicator.
 *
 * <p>While the communicator forms, the forming thread sends and polls for steps. Then a {@link
 * Subscriber} takes over, on the node's thread, and gets the notices that have come meanwhile.
 */
public abstract sealed class Channel permits RootChannel, RelayedChannel {
  /** How long a rank that fails waits for its peers to confirm that they know why. */
  public static final Duration HANG_UP_LIMIT = Duration.ofMillis(300);

  final Node node;
  private final RankMap ranks;
  private final Map<Integer, Queue<byte[]>> steps = new ConcurrentHashMap<>();
  private final List<EarlyNotice> earlyNotices = new ArrayList<>();
  private final CountDownLatch closed = new CountDownLatch(1);
  private volatile Runnable onChange = () -> {};
  private volatile @Nullable GiveUp givenUp;
  private @Nullable Subscriber subscriber;
  private @Nullable Deadline givingUp;

  Channel(Node node, RankMap ranks) {
    this.node = node;
    this.ranks = ranks;
  }

  public final RankMap ranks() {
    return ranks;
  }

  /** The random id of the attempt at forming, or zero until all ranks have joined it. */
  public abstract long session();

  /** Runs the action, which must not block, whenever forming has something new to look at. */
  public final void onChange(Runnable action) {
    onChange = action;
  }

  public final void sendStep(int peer, byte[] step) {
    node.execute(() -> post(peer, Envelope.Kind.STEP, step));
  }

  public final byte @Nullable [] pollStep(int peer) {
    return stepsFrom(peer).poll();
  }

  /** Why the attempt is off, if another rank has given it up or has failed. */
  public final @Nullable GiveUp givenUp() {
    return givenUp;
  }

  /** Tells the other ranks that the attempt is off, and returns once the channel is closed. */
  public final void giveUp(String why, boolean forGood) {
    node.execute(
        () -> {
          announce(Objects.requireNonNullElse(givenUp, own(why, forGood)));
          givingUp = Deadline.after(HANG_UP_LIMIT);
          stopForming();
        });
    if (!node.hasEnded()) {
      Deadline.after(HANG_UP_LIMIT.multipliedBy(2)).awaitUninterruptibly(closed);
    }
  }

  /** Ends forming. The communicator has links to these peers, and they to it. */
  public final void subscribe(Subscriber watch, Set<Integer> linkedPeers) {
    node.execute(
        () -> {
          subscriber = watch;
          linkedTo(linkedPeers);
          earlyNotices.forEach(early -> watch.received(early.peer, early.notice, early.message));
          earlyNotices.clear();
          GiveUp late = givenUp;
          if (late != null) {
            watch.failed(failureOf(late));
          }
        });
  }

  /** Has the subscriber take a step soon. Safe from any thread. */
  public final void wake() {
    node.network.wake();
  }

  /** The time between heartbeats. */
  public final long beatNanos() {
    return node.network.beatNanos();
  }

  /**
   * The longest that a live peer's connection can be silent, with its pause just within the
   * timeout.
   */
  public final long silenceLimitNanos() {
    return node.network.silenceLimitNanos();
  }

  /** Sends a notice to each directly connected peer but one. */
  public abstract void spread(byte[] notice, int except);

  /** Sends the last notice, so that no peer sees a connection end without it. */
  public abstract void sendLast(byte[] notice);

  /** Confirms to a peer that its last notice has arrived. */
  public abstract void dismiss(int peer);

  /** Whether every peer has confirmed the last notice, or has gone. */
  public abstract boolean allHaveHungUp();

  /** The subscriber now has these direct peers. */
  void linkedTo(Set<Integer> peers) {}

  /** The channel will have no subscriber. */
  abstract void stopForming();

  void hungUp(int peer) {}

  final void post(int peer, Envelope.Kind kind, byte[] content) {
    node.post(ranks.member(peer), kind, session(), content);
  }

  final void changed() {
    onChange.run();
  }

  final boolean isSubscribed() {
    return subscriber != null;
  }

  final boolean isClosed() {
    return closed.getCount() == 0;
  }

  final void close() {
    node.unregister(this);
    closed.countDown();
  }

  final void fail(Failure failure) {
    if (subscriber != null) {
      subscriber.failed(failure);
    } else {
      callOff(new GiveUp(failure.rank(), failure.message(), false));
    }
  }

  final void deliver(Envelope envelope) throws ProtocolException {
    int peer = ranks.rankOf(envelope.from());
    if (peer < 0) {
      throw new ProtocolException("a message comes from outside its communicator");
    }
    switch (envelope.kind()) {
      case STEP -> {
        stepsFrom(peer).add(envelope.content());
        changed();
      }
      case GIVE_UP -> callOff(GiveUp.decode(new Decoder(envelope.content()), node.roster().size()));
      case NOTICE -> deliverNotice(peer, envelope.content());
      default -> hungUp(peer);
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

  /** Returns whether the channel is on its way to being closed. */
  final boolean step(boolean beat) {
    boolean finished =
        subscriber != null
            ? !subscriber.step(beat)
            : givingUp != null && (givingUp.hasPassed() || allHaveHungUp());
    if (finished) {
      close();
    }
    return subscriber != null ? subscriber.hasEnded() : givingUp != null;
  }

  private void callOff(GiveUp reason) {
    if (subscriber != null) {
      subscriber.failed(failureOf(reason));
    } else if (givenUp == null) {
      givenUp = reason;
      changed();
    }
  }

  /**
   * The leader tells all, behind whatever it has sent them. If it has finished forming, its failure
   * spreads over the links, and the neighbours bridge the gap that this rank leaves.
   */
  private void announce(GiveUp reason) {
    if (session() != 0) {
      Set<Integer> told =
          new LinkedHashSet<>(
              ranks.rank() == RankMap.LEADER
                  ? ranks.farthestFirst()
                  : List.of(RankMap.LEADER, ranks.left(), ranks.right()));
      told.forEach(peer -> post(peer, Envelope.Kind.GIVE_UP, reason.encode()));
    }
  }

  private GiveUp own(String why, boolean forGood) {
    return new GiveUp(node.roster().rank(), why, forGood);
  }

  private Failure failureOf(GiveUp reason) {
    int culprit = ranks.rankOf(reason.member());
    String message = "rank %d did not finish forming (%s)".formatted(culprit, reason.why());
    return new Failure(Failure.Kind.PEER_FAILED, culprit < 0 ? ranks.rank() : culprit, message);
  }

  private Queue<byte[]> stepsFrom(int peer) {
    return steps.computeIfAbsent(peer, unused -> new ConcurrentLinkedQueue<>());
  }

  /** What watches over a formed communicator. Only the node's thread calls it. */
  public interface Subscriber {
    void received(int peer, Notice notice, byte[] message);

    void failed(Failure cause);

    /**
     * Does what is due, without blocking.
     *
     * @param beat whether heartbeats have just been sent
     * @return false once the communicator has ended and released everything
     */
    boolean step(boolean beat);

    boolean hasEnded();
  }

  @SuppressWarnings("ArrayRecordComponent") // Never compared or printed.
  private record EarlyNotice(int peer, Notice notice, byte[] message) {}
}
