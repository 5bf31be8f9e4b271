package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.engine.CallCounts.Tally;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.util.MemberNames;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A child communicator of all ranks, which the template has for its rounds or for one slot. It can
 * fail without harm to the group.
 */
public class Links implements AutoCloseable {
  /** Opens all of the template's links, so that a test can put faults into them. */
  public interface Opener {
    Links open(Communicator root, long id);
  }

  /**
   * Whether a rank's links are up, and the calls that it has finished on them since they opened.
   */
  record Usage(boolean up, Tally calls) {
    /** Of a slot that needs no links. */
    static final Usage NONE = new Usage(true, new Tally(0, Map.of(), Map.of()));

    /** Names a call that had no partner. Its bytes are still on the links, if there is one. */
    static @Nullable String findUnmatchedCall(List<Usage> byRank, MemberNames names) {
      for (int rank = 0; rank < byRank.size(); rank++) {
        Tally own = byRank.get(rank).calls;
        int next = (rank + 1) % byRank.size();
        if (own.collectives() > byRank.get(next).calls.collectives()) {
          return Failures.returnedWithout(names.of(next), "collective", names.of(rank));
        }
        for (int peer : own.sends().keySet()) {
          if (own.sendsTo(peer) > byRank.get(peer).calls.receivesFrom(rank)) {
            return Failures.returnedWithout(names.of(peer), "send", names.of(rank));
          }
        }
      }
      return null;
    }
  }

  final Communicator communicator;

  public Links(Communicator communicator) {
    this.communicator = communicator;
  }

  public static Links open(Communicator root, long id) {
    return new Links(root.openChild(id));
  }

  public Group group() {
    return communicator.handle();
  }

  /** Sleeps until {@link #wake}, or another rank begins a round. Returns true for the latter. */
  boolean awaitActivity() {
    return communicator.awaitActivity();
  }

  void wake() {
    communicator.wake();
  }

  /** Fails the links on every rank, unless they have failed. Never blocks. */
  void abort(String why) {
    communicator.abort(communicator.rank(), why);
  }

  /** As {@link #abort}, and returns what they first failed of. */
  DistributedException fail(Throwable thrown) {
    abort(thrown instanceof DistributedException ? "" + thrown.getMessage() : "" + thrown);
    return communicator
        .health()
        .cause()
        .orElseGet(() -> new DistributedException("" + thrown, thrown));
  }

  /**
   * For work that the other ranks wait to hear of. Whatever it throws fails these links, so that
   * all ranks start afresh on new ones.
   */
  void runOrFail(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException | Error e) {
      communicator.abort(e);
    }
  }

  @Override
  public void close() {
    communicator.close();
  }
}
