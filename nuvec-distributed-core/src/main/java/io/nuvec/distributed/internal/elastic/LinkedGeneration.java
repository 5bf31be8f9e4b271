package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.GroupHealth.PeerState;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.group.Membership;
import io.nuvec.distributed.internal.util.Deadline;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A generation with its communicator, which it ends once the store has a later generation. */
public final class LinkedGeneration implements Membership {
  /** The goodbye of a member that has left may arrive after the roster without it. */
  private static final Duration GOODBYE_GRACE = Duration.ofSeconds(1);

  private final ElasticMember member;
  private final Generation generation;
  private final long since;
  private final Communicator communicator;
  private final Duration callTimeout;

  // For the driver's thread.
  private boolean linkReported;
  private boolean workReported;

  // Written by the driver's thread, until the next generation has linked.
  private final Set<Contact> closers = ConcurrentHashMap.newKeySet();
  private volatile boolean dropped;

  // Guarded by this.
  private final Map<Object, Runnable> deferrals = new HashMap<>();
  private @Nullable Deadline supersedeBy;
  private long successor;
  private @Nullable Deadline goodbyesBy;

  LinkedGeneration(
      ElasticMember member,
      Generation generation,
      long since,
      Communicator communicator,
      Duration callTimeout) {
    this.member = member;
    this.generation = generation;
    this.since = since;
    this.communicator = communicator;
    this.callTimeout = callTimeout;
    communicator.belongTo(this);
  }

  /** What outlives this generation. */
  public ElasticMember member() {
    return member;
  }

  @Override
  public long since() {
    return since;
  }

  @Override
  public long processOf(int rank) {
    return generation.members().get(rank).id();
  }

  @Override
  public boolean hasClosed(int rank) {
    return closers.contains(generation.members().get(rank));
  }

  @Override
  public boolean wasDropped() {
    return dropped;
  }

  @Override
  public Map<String, String> details() {
    return member.details(/* works= */ true);
  }

  @Override
  public Runnable deferChange(Runnable onPending) {
    Object key = new Object();
    boolean pending;
    synchronized (this) {
      deferrals.put(key, onPending);
      pending = supersedeBy != null;
    }
    if (pending) {
      onPending.run();
    }
    return () -> {
      synchronized (this) {
        deferrals.remove(key);
      }
      supersedeIfDue();
    };
  }

  @Override
  public void leave() {
    member.close();
  }

  @Override
  public void handedBack() {
    member.handedBack(this);
  }

  boolean isUp() {
    return communicator.isUp();
  }

  Communicator communicator() {
    return communicator;
  }

  void reportLink(Participant participant) {
    linkReported = true;
    participant.linked(generation);
  }

  /** Tells the protocol once the application has finished a collective. */
  void reportWork(Participant participant) {
    if (linkReported && !workReported && communicator.callLog().finished().collectives() > 0) {
      workReported = true;
      participant.worked(generation);
    }
  }

  void reportEnd(Participant participant) {
    reportWork(participant);
    if (communicator.health().cause().orElse(null) instanceof PeerFailedException failure) {
      // A failure has a cause only where it arose: an abort names this rank, and a broken link the
      // other end.
      boolean blamed = failure.rank() == communicator.rank();
      boolean ownLink = blamed ? failure.getCause() == null : failure.getCause() != null;
      participant.ended(
          generation,
          generation.members().get(failure.rank()),
          ownLink ? failure.getMessage() : null);
    } else {
      participant.ended(generation, null, null);
    }
  }

  /**
   * Ends this generation if the newest replaces it. Called after every step, on the driver's
   * thread.
   */
  void follow(Generation newest, Set<Contact> closing) {
    closers.addAll(closing);
    if (!newest.includes(generation.members().get(communicator.rank()))) {
      dropped = true;
    }
    if (newest.session() == generation.session() || !communicator.isUp()) {
      return;
    }
    if (dropped) {
      fail(communicator.rank(), newest);
    } else if (newest.members().containsAll(generation.members())) {
      announce(newest.number()).forEach(Runnable::run);
      supersedeIfDue();
    } else if (goodbyesBy == null) {
      goodbyesBy = Deadline.after(GOODBYE_GRACE);
    } else if (goodbyesBy.hasPassed()) {
      communicator.health().peers().stream()
          .filter(peer -> peer.state() != PeerState.LEFT)
          .filter(peer -> !newest.includes(generation.members().get(peer.rank())))
          .findFirst()
          .ifPresent(peer -> fail(peer.rank(), newest));
    }
  }

  /** Starts the wait for deferrals, and returns their callbacks the first time. */
  private synchronized List<Runnable> announce(long number) {
    if (supersedeBy != null) {
      return List.of();
    }
    supersedeBy = Deadline.after(callTimeout);
    successor = number;
    return List.copyOf(deferrals.values());
  }

  private void supersedeIfDue() {
    long number;
    synchronized (this) {
      if (supersedeBy == null || !(deferrals.isEmpty() || supersedeBy.hasPassed())) {
        return;
      }
      number = successor;
    }
    communicator.supersede(
        ("generation %s has ended in good order, as generation %s takes new members in. Call"
                + " current(wait) or init() to get the new generation, and bring the ranks in step.")
            .formatted(generation.number(), number));
  }

  private void fail(int rank, Generation newest) {
    communicator.abort(
        rank,
        "%s at %s is not in generation %s, which the store now holds: its members could not work with that one, or did not know of it"
            .formatted(
                communicator.nameOf(rank),
                generation.members().get(rank).address(),
                newest.number()));
  }
}
