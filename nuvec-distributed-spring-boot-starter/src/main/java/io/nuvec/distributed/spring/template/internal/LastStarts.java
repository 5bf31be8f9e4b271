package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.DistributedException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a request from running twice when the template's links fail. A rank whose links fail during
 * a round cannot know whether a quicker rank has started what it offered. But no rank can have gone
 * past that round, so on the next links each tells what it started last.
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

  /** Call this before any of them begins. */
  void record(List<Invocation> starting) {
    own = starting.stream().map(one -> new Start(one.origin(), one.id())).toList();
  }

  /** Fails the requests that are known to have started. */
  void linksFailed(DistributedException cause) {
    failure = failure == null ? cause : failure;
    queue.failTaken(cause, Request::hasStarted);
  }

  /** On new links: fails the offers that some rank has started, and lets the rest wait again. */
  void settle(List<Greeting> ranks, int rank) {
    List<Start> started = ranks.stream().flatMap(one -> one.lastStarts().stream()).toList();
    queue.failTaken(
        failure != null ? failure : new DistributedException("its links were replaced"),
        offer -> started.contains(new Start(rank, offer.id)));
    failure = null;
    queue.putBack();
  }
}
