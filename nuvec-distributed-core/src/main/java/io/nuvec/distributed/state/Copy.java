package io.nuvec.distributed.state;

import java.security.SecureRandom;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/** This member's copy of the state. It has a position only while nothing is changing it. */
final class Copy {
  private static final SecureRandom RANDOM = new SecureRandom();

  /** In the order of their names. */
  final List<Part> parts;

  final long seed;

  private final AtomicLong step = new AtomicLong();
  private final AtomicLong heals = new AtomicLong();
  private boolean whole = true;
  private long history = randomName();
  private long bornAt;
  private long meeting;

  Copy(List<Part> parts, long seed) {
    this.parts = parts;
    this.seed = seed;
  }

  /** A number that no other process picks. */
  static long randomName() {
    return RANDOM.nextLong();
  }

  long step() {
    return step.get();
  }

  long heals() {
    return heals.get();
  }

  void countHeal() {
    heals.incrementAndGet();
  }

  /** Empty if a change was broken off. */
  Optional<Position> position() {
    long age = step() == 0 ? 0 : System.nanoTime() - bornAt;
    return whole ? Optional.of(new Position(history, age, step(), meeting)) : Optional.empty();
  }

  /** Applies a step that was computed after that meeting. */
  void apply(Runnable change, long meeting) {
    try {
      change.run();
    } catch (Throwable e) {
      empty();
      throw e;
    }
    this.meeting = meeting;
    if (step.getAndIncrement() == 0) {
      bornAt = System.nanoTime();
    }
  }

  /**
   * Moves to another position, by letting {@code overwrite} fill those parts.
   *
   * @param backUp whether to come back to the present position if that fails, and not be empty
   */
  void replace(Position target, List<Part> overwritten, boolean backUp, Runnable overwrite) {
    long start = System.nanoTime();
    Optional<Position> old = position();
    try (Backup backup = new Backup(overwritten)) {
      boolean canReturn = old.isPresent() && (overwritten.isEmpty() || (backUp && backup.save()));
      empty();
      try {
        overwrite.run();
      } catch (RuntimeException | Error e) {
        if (canReturn && backup.restore()) {
          moveTo(old.get(), start);
        }
        throw e;
      }
      moveTo(target, start);
    }
  }

  private void empty() {
    whole = false;
    step.set(0);
  }

  private void moveTo(Position position, long measuredAt) {
    history = position.history();
    bornAt = measuredAt - position.ageNanos();
    meeting = position.meeting();
    step.set(position.step());
    whole = true;
  }
}
