package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.internal.util.Threads;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Two ranks in this JVM, on loopback, that are part of no group and leave no line in the log. */
public final class PracticePair {
  private static final Duration LIMIT = Duration.ofSeconds(10);

  private PracticePair() {}

  /** Runs the work on both ranks, and closes them. Without shared memory they use encrypted TCP. */
  public static void run(boolean sharedMemory, Consumer<Communicator> work) {
    String id = UUID.randomUUID().toString();
    GroupSettings settings =
        new GroupSettings(
            LIMIT,
            LIMIT,
            LIMIT,
            null,
            GroupSettings.Encryption.ALL,
            id,
            GroupSettings.WireChoice.NUVEC,
            sharedMemory,
            false,
            null);
    List<List<HostPort>> hosts = FreePorts.ring(2, 1);
    CompletableFuture.allOf(
            CompletableFuture.runAsync(
                () -> run(settings, new RingLayout(0, hosts), work), Threads.CALLBACKS),
            CompletableFuture.runAsync(
                () -> run(settings, new RingLayout(1, hosts), work), Threads.CALLBACKS))
        .join();
  }

  private static void run(GroupSettings settings, RingLayout layout, Consumer<Communicator> work) {
    try (Communicator rank =
        Forming.group(
            settings,
            waiting -> RingBackend.open(settings, layout, waiting),
            0,
            new Introductions(settings, 0),
            new CallStatistics(),
            (group, name) -> {})) {
      work.accept(rank);
    }
  }
}
