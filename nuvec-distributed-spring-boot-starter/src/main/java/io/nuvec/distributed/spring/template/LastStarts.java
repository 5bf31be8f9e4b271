package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.internal.group.Communicator;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a request from running twice when the template's links fail. A rank whose links failed
 * during a round cannot know whether a quicker rank had started what it offered. No rank can have
 * gone further than that round, so what each started last tells.
 */
final class LastStarts {
  record Start(int origin, long id) {}

  private final RequestQueue queue;
  private List<Start> own = List.of();
  private @Nullable DistributedException failure;

  LastStarts(RequestQueue queue) {
    this.queue = queue;
  }

  List<Start> own() {
    return own;
  }

  /** Must come before any of them begins. */
  void record(List<Invocation> starting) {
    own = new ArrayList<>(starting.size());
    starting.forEach(one -> own.add(new Start(one.origin(), one.id())));
  }

  /** Makes sure that the links have failed on every rank, and fails what had started on them. */
  void linksFailed(Communicator side, Throwable thrown) {
    DistributedException cause = Failures.endAfter(side, thrown);
    failure = failure == null ? cause : failure;
    queue.failTaken(cause, Request::hasStarted);
  }

  /** On new links: fails the offers that some rank has started, and lets the rest wait again. */
  void settle(Collection<Start> ofAllRanks, int rank) {
    queue.failTaken(
        failure != null ? failure : new DistributedException("its links were replaced"),
        offer -> ofAllRanks.contains(new Start(rank, offer.id())));
    failure = null;
    queue.putBack();
  }
}
