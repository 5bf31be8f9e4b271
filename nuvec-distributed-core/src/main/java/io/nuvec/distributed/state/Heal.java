package io.nuvec.distributed.state;

import io.nuvec.distributed.Group;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compares all copies with the source's, and overwrites the parts that differ in those that stand
 * elsewhere. A <i>twin</i> stands where the source does: it is never overwritten, and a difference
 * in it is drift.
 */
final class Heal {
  private static final Logger log = LoggerFactory.getLogger(ReplicatedState.class);

  private final Group group;
  private final Copy copy;
  private final int source;
  private final List<Optional<Position>> positions;
  private final Position target;
  private final long[] digests;
  private final BitSet travelling = new BitSet();
  private final BitSet needed = new BitSet();
  private long receivedBytes;

  /** The positions are by rank, and empty for a copy that is not whole. */
  Heal(Group group, Copy copy, int source, List<Optional<Position>> positions) {
    this.group = group;
    this.copy = copy;
    this.source = source;
    this.positions = positions;
    target = positions.get(source).orElseThrow();
    digests = new long[copy.parts.size()];
  }

  /** Returns how long the digests took, in nanoseconds. It is a collective. */
  long run() {
    long start = System.nanoTime();
    if (IntStream.range(0, group.size()).allMatch(this::isTwin)) {
      Arrays.setAll(digests, part -> copy.parts.get(part).digest().value());
      long nanos = System.nanoTime() - start;
      verify();
      return nanos;
    }
    findDifferences();
    if (isTwin(group.rank())) {
      transfer();
    } else {
      receive(start);
    }
    return System.nanoTime() - start;
  }

  private boolean isTwin(int rank) {
    return rank == source || positions.get(rank).filter(target::isTwinOf).isPresent();
  }

  /** Reading a part takes nearly as long as sending it, so a probe goes first. */
  private void findDifferences() {
    if (positions.contains(Optional.empty())) {
      travelling.set(0, digests.length);
    } else {
      markDifferent(Peers.gather(group, copy.parts.stream().mapToLong(Part::probe).toArray()));
    }
    needed.or(travelling);
    Arrays.setAll(digests, i -> travelling.get(i) ? 0 : copy.parts.get(i).digest().value());
    long[][] all = Peers.gather(group, digests);
    markDifferent(all);
    IntStream.range(0, digests.length)
        .filter(i -> digests[i] != all[source][i])
        .forEach(needed::set);
    if (isTwin(group.rank())) {
      needed.clear();
    }
  }

  private void markDifferent(long[][] all) {
    for (int rank = 0; rank < all.length; rank++) {
      boolean mayReceive = !isTwin(rank);
      for (int part = 0; part < digests.length; part++) {
        if (mayReceive && all[rank][part] != all[source][part]) {
          travelling.set(part);
        }
      }
    }
  }

  private void receive(long start) {
    long oldStep = copy.step();
    // Before the first step any copy will do, so one in reserve is enough.
    boolean backUp = oldStep > 0 || (target.step() == 0 && group.rank() == (source == 0 ? 1 : 0));
    copy.replace(
        target, needed.stream().mapToObj(copy.parts::get).toList(), backUp, this::transfer);
    if (!needed.isEmpty() || oldStep != target.step()) {
      copy.countHeal();
      log.info(
          "Healed from {} to step {}, from step {}: {} bytes in {} ms",
          Peers.name(group, source),
          target.step(),
          oldStep,
          receivedBytes,
          TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start));
    }
  }

  private void transfer() {
    Transfer transfer = new Transfer(group, source);
    for (int part : travelling.stream().toArray()) {
      Digest digest = transfer.move(copy.parts.get(part), needed.get(part));
      digests[part] = digest.value();
      receivedBytes += needed.get(part) ? digest.bytes() : 0;
    }
    verify();
  }

  private void verify() {
    long[][] all = Peers.gather(group, digests);
    for (int rank = 0; rank < all.length; rank++) {
      int part = Arrays.mismatch(all[rank], all[source]);
      if (part >= 0) {
        String advice =
            isTwin(rank)
                ? "The copies have drifted apart. Change the state only in the Runnable of a step,"
                    + " and in the same way on every member."
                : "It has just been copied, so its load and save do not give back the same bytes.";
        throw new Disagreement(
            "at step %d, part '%s' is not the same on %s as on %s. %s"
                .formatted(
                    target.step(),
                    copy.parts.get(part).name(),
                    Peers.name(group, rank),
                    Peers.name(group, source),
                    advice));
      }
    }
  }
}
