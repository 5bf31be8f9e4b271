package io.nuvec.distributed.state;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * When this member writes and reads checkpoints. The steps wait only for a snapshot in memory,
 * which a thread then writes.
 */
final class Checkpoints {
  private static final Logger log = LoggerFactory.getLogger(ReplicatedState.class);

  /** Up to here, a second snapshot lets a checkpoint wait while the disk is busy with the last. */
  private static final long SMALL_BYTES = 16 << 20;

  private final CheckpointFolder folder;
  private final long everySteps;
  private final Copy copy;
  private final Queue<List<Part.Snapshot>> free = new ConcurrentLinkedQueue<>();
  private final AtomicReference<@Nullable Taken> waiting = new AtomicReference<>();

  /** Starts with the first checkpoint of a run, and ends with the run. */
  private @Nullable ExecutorService thread;

  private boolean isWriter;
  private boolean hasSpare;
  private volatile @Nullable Position written;
  private volatile boolean failing;

  Checkpoints(Path folder, long everySteps, Copy copy) {
    this.folder = new CheckpointFolder(folder);
    this.everySteps = everySteps;
    this.copy = copy;
    // Fresh memory is slow to touch, so it is taken now and not in a step.
    addSnapshots();
  }

  private void addSnapshots() {
    free.add(copy.parts.stream().map(Part::newSnapshot).toList());
  }

  Optional<Duration> age() {
    return folder
        .lastWritten()
        .map(time -> Duration.between(time, Instant.now()))
        .map(age -> age.isNegative() ? Duration.ZERO : age);
  }

  /** Throws an {@link IllegalStateException} if the folder has a checkpoint of another state. */
  Optional<CheckpointFile> best() {
    List<CheckpointFile> files = folder.list();
    files.forEach(file -> file.requireFits(copy));
    return files.stream().findFirst();
  }

  /** Loads the file into the copy, or passes it over from now on. */
  void resume(CheckpointFile file) {
    long start = System.nanoTime();
    try {
      long bytes = file.loadInto(copy);
      written = file.position();
      log.info(
          "Resumed from {} at step {}: {} bytes in {} ms",
          file.path(),
          copy.step(),
          bytes,
          TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start));
    } catch (IOException e) {
      folder.passOver(file.path(), e);
    }
  }

  void claimFolder(long token) {
    folder.claim(token);
  }

  OptionalLong claimant() {
    return folder.claimant();
  }

  void dropClaim() {
    folder.dropClaim();
  }

  void setWriter(boolean isWriter) {
    this.isWriter = isWriter;
  }

  boolean isWriter() {
    return isWriter;
  }

  void afterStep() {
    if (isWriter && copy.step() % everySteps == 0) {
      writeInBackground();
    }
  }

  /** Returns when the copy as it stands is in the folder, or that has failed. */
  void writeNow() {
    awaitThread();
    Position position = copy.position().orElseThrow();
    Position last = written;
    if (position.step() > 0 && (last == null || !last.isTwinOf(position))) {
      writeInBackground();
      awaitThread();
    }
  }

  void endRun() {
    awaitThread();
    folder.forgetDamage();
  }

  private void writeInBackground() {
    Taken overtaken = waiting.getAndSet(null);
    List<Part.Snapshot> snapshots = overtaken == null ? free.poll() : overtaken.snapshots();
    if (snapshots == null) {
      log.debug("No checkpoint at step {}: the last is still being written", copy.step());
      return;
    }
    try {
      long bytes = snapshots.stream().mapToLong(snapshot -> snapshot.take().getAsLong()).sum();
      if (bytes <= SMALL_BYTES && !hasSpare) {
        hasSpare = true;
        addSnapshots();
      }
    } catch (IllegalStateException e) {
      free.add(snapshots);
      report(copy.step(), e);
      return;
    }
    waiting.set(new Taken(copy.position().orElseThrow(), snapshots));
    if (thread == null) {
      // One queued task is enough, as it writes whatever is waiting when it starts.
      thread =
          new ThreadPoolExecutor(
              1,
              1,
              0,
              TimeUnit.SECONDS,
              new ArrayBlockingQueue<>(1),
              Checkpoints::newThread,
              new ThreadPoolExecutor.DiscardPolicy());
    }
    thread.execute(this::writeWaiting);
  }

  private void writeWaiting() {
    Taken taken = waiting.getAndSet(null);
    if (taken == null) {
      return;
    }
    Position position = taken.position();
    try {
      List<Part> parts = taken.snapshots().stream().map(Part.Snapshot::content).toList();
      folder.write(position, copy.seed, parts);
      written = position;
      if (failing) {
        failing = false;
        log.info("Checkpoints are written to {} again, from step {}", folder, position.step());
      }
    } catch (IOException | IllegalStateException e) {
      report(position.step(), e);
    } finally {
      free.add(taken.snapshots());
    }
  }

  private void report(long step, Exception cause) {
    log.atLevel(failing ? Level.DEBUG : Level.ERROR)
        .log(
            "Could not write the checkpoint of step {} to {}: {}. The steps go on, the earlier"
                + " checkpoints stay, and each later one is tried.",
            step,
            folder,
            cause.toString());
    failing = true;
  }

  /** An interrupt ends the wait, and the thread then finishes by itself. */
  private void awaitThread() {
    if (thread != null) {
      thread.shutdown();
      try {
        thread.awaitTermination(Long.MAX_VALUE, TimeUnit.NANOSECONDS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
      thread = null;
    }
  }

  private static Thread newThread(Runnable work) {
    Thread thread = new Thread(work, "nuvec-checkpoint");
    thread.setDaemon(true);
    return thread;
  }

  private record Taken(Position position, List<Part.Snapshot> snapshots) {}
}
