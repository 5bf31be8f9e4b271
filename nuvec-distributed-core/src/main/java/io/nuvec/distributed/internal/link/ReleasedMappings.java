package io.nuvec.distributed.internal.link;

import java.io.File;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The mappings that this process has finished with, until the collector unmaps them. A process that
 * allocates nothing may never collect, so when many have gathered this asks it to, as the JDK does
 * for direct memory.
 */
final class ReleasedMappings {
  private static final int FEWEST_TO_COLLECT = 32;

  /** Well below the 65,530 mappings that Linux allows a process. */
  private static final int MOST_UNCOLLECTED = 8192;

  /** A larger heap takes longer to collect, while an emptied mapping costs only address space. */
  private static final long HEAP_PER_MAPPING = 8 << 20;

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

  /** Frees what it can, before another file in this folder is mapped. */
  static synchronized void reclaim(Path folder) {
    emptyWhatPeersHaveLeft();
    uncollected.removeIf(reference -> reference.refersTo(null));
    Runtime runtime = Runtime.getRuntime();
    long heap = runtime.totalMemory() - runtime.freeMemory();
    long limit = Math.min(MOST_UNCOLLECTED, Math.max(FEWEST_TO_COLLECT, heap / HEAP_PER_MAPPING));
    if (uncollected.size() >= limit || crowd(folder.toFile())) {
      uncollected.clear();
      System.gc();
    }
  }

  private static void emptyWhatPeersHaveLeft() {
    awaitingPeer.removeIf(
        reference -> {
          SharedMapping mapping = reference.get();
          return mapping == null || mapping.tryToEmpty();
        });
  }

  /** Whether the files that could not be emptied take a quarter of the room that is left. */
  private static boolean crowd(File folder) {
    long full =
        uncollected.stream()
            .map(Reference::get)
            .filter(mapping -> mapping != null && !mapping.isEmptied())
            .count();
    return full > 0 && 4 * full * SharedMapping.FILE_BYTES > folder.getUsableSpace();
  }
}
