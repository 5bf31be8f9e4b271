package io.nuvec.distributed.internal.link;

import java.io.IOException;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/**
 * The mappings that this process has finished with, until a collection unmaps them. Their files are
 * emptied, so they cost only address space, and one of the mappings that the system allows.
 */
final class ReleasedMappings {
  /** Well below the 65,530 mappings that Linux allows a process. */
  static final int MOST_UNCOLLECTED = 8192;

  private static final List<Reference<SharedMapping>> uncollected = new ArrayList<>();

  /** Those that a peer was still using. It may yet be killed, and so not empty the file itself. */
  private static final List<Reference<SharedMapping>> awaitingPeer = new ArrayList<>();

  private ReleasedMappings() {}

  static synchronized void add(SharedMapping mapping) {
    Reference<SharedMapping> reference = new WeakReference<>(mapping);
    uncollected.add(reference);
    awaitingPeer.add(reference);
    emptyWhatPeersHaveLeft();
  }

  /** Frees what it can, and throws if this many are left, so that the next link uses TCP. */
  static synchronized void makeRoom(int limit) throws IOException {
    emptyWhatPeersHaveLeft();
    uncollected.removeIf(reference -> reference.refersTo(null));
    if (uncollected.size() >= limit) {
      throw new IOException(
          uncollected.size() + " mappings of closed links await a garbage collection");
    }
  }

  private static void emptyWhatPeersHaveLeft() {
    awaitingPeer.removeIf(
        reference -> {
          SharedMapping mapping = reference.get();
          return mapping == null || mapping.tryToEmpty();
        });
  }
}
