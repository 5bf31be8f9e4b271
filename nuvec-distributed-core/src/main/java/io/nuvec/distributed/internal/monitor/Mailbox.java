package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.util.Deadline;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * What the ranks of a communicator send each other while it forms: the steps of linking, and word
 * that the attempt is off. The public methods are for the forming thread.
 */
public final class Mailbox {
  private final Node node;
  private final Channel channel;
  private final Map<Integer, Queue<byte[]>> steps = new ConcurrentHashMap<>();
  private volatile Runnable onChange = () -> {};
  private volatile @Nullable GiveUp heard;
  private volatile @Nullable GiveUp own;
  private @Nullable Deadline closeBy;

  Mailbox(Node node, Channel channel) {
    this.node = node;
    this.channel = channel;
  }

  /** Runs the action, which must not block, whenever there is something new to look at. */
  public void onChange(Runnable action) {
    onChange = action;
  }

  public void send(int peer, byte[] step) {
    node.execute(() -> channel.post(peer, Envelope.Kind.STEP, step));
  }

  public byte @Nullable [] poll(int peer) {
    return stepsFrom(peer).poll();
  }

  /** Why the attempt is off, if another rank has given it up or has failed. */
  public @Nullable GiveUp whyOff() {
    return heard;
  }

  /** Tells the other ranks that the attempt is off, and returns once the channel is closed. */
  public void giveUp(String why, boolean forGood) {
    own = Objects.requireNonNullElse(heard, new GiveUp(node.roster().rank(), why, forGood));
    channel.wake();
    channel.awaitClose();
  }

  void received(int peer, byte[] step) {
    stepsFrom(peer).add(step);
    changed();
  }

  void received(GiveUp reason) {
    if (heard == null) {
      heard = reason;
      changed();
    }
  }

  void changed() {
    onChange.run();
  }

  /** Once this rank has given up: tells the others, and waits a moment for them to hang up. */
  Channel.Progress step() {
    GiveUp reason = own;
    if (reason == null) {
      return Channel.Progress.IDLE;
    }
    if (closeBy == null) {
      closeBy = Deadline.after(Channel.HANG_UP_LIMIT);
      try {
        announce(reason);
      } finally {
        channel.stopForming();
      }
    }
    return closeBy.hasPassed() || channel.allHaveHungUp()
        ? Channel.Progress.DONE
        : Channel.Progress.ENDING;
  }

  /**
   * The leader tells all, behind whatever it has sent them. If it has finished forming, its failure
   * spreads over the links, and the neighbours bridge the gap that this rank leaves.
   */
  private void announce(GiveUp reason) {
    RankMap ranks = channel.ranks();
    if (channel.session() != 0) {
      Set<Integer> told =
          new LinkedHashSet<>(
              ranks.rank() == RankMap.LEADER
                  ? ranks.farthestFirst()
                  : List.of(RankMap.LEADER, ranks.left(), ranks.right()));
      told.forEach(peer -> channel.post(peer, Envelope.Kind.GIVE_UP, reason.encode()));
    }
  }

  private Queue<byte[]> stepsFrom(int peer) {
    return steps.computeIfAbsent(peer, unused -> new ConcurrentLinkedQueue<>());
  }
}
