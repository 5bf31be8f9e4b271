package io.nuvec.distributed.internal.elastic;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Which lineage this process has, how old the others are, and the order of ranks that follows.
 * Everybody copies rank 0's state, so the oldest lineage comes first.
 *
 * <p>Only ages travel, so clocks are never compared. An age is too low by the time that it spent on
 * the way and never too high, so the highest one heard is the best. That error favours a process's
 * own lineage, which is why {@link #objectsTo} holds even if the proposer was misled.
 */
final class Lineages {
  private final Rules rules;

  /** When each began, at the latest, on this process's clock. */
  private final Map<Long, Long> births = new HashMap<>();

  /** Its age is in {@link #births}. */
  private Seniority own = Seniority.NEWCOMER;

  Lineages(Rules rules) {
    this.rules = rules;
  }

  void heardOf(Lineage lineage, long now) {
    if (!lineage.isNone()) {
      births.merge(lineage.id(), now - lineage.age(), Math::min);
    }
  }

  /** A lineage that it has heard of, with its present age. */
  Lineage aged(Lineage lineage, long now) {
    return lineage.isNone() ? lineage : new Lineage(lineage.id(), now - birth(lineage));
  }

  Seniority own(long now) {
    return new Seniority(aged(own.lineage(), now), own.generation(), own.rank());
  }

  void worked(Generation generation, int rank) {
    own = new Seniority(generation.lineageOnceLinked(), generation.number(), rank);
  }

  /** Gives up its claim if others worked on without this process, and then all closed. */
  void ended(RosterRecord.Ending ending) {
    if (ending.lineage() == own.lineage().id() && ending.generation() > own.generation()) {
      own = Seniority.NEWCOMER;
    }
  }

  /** Whether that rank would give this process a younger state, or pass its own off as another. */
  boolean objectsTo(Generation generation, int rank) {
    Lineage offered = generation.lineage();
    if (offered.id() == own.lineage().id()) {
      return false;
    }
    return rank == 0 || birth(own.lineage()) < birth(offered) - rules.sameAge();
  }

  /**
   * The ranks of the next generation. Within a lineage the members keep their order, and the others
   * follow, the freshest first. Only one that has worked since all those members did is ahead.
   */
  List<Contact> order(Generation current, Map<Contact, Seniority> candidates) {
    List<Candidate> all = new ArrayList<>();
    Map<Long, Long> lastWorked = new HashMap<>();
    List<Contact> members = current.members().stream().filter(candidates::containsKey).toList();
    for (Contact member : members) {
      Seniority its = Objects.requireNonNull(candidates.get(member));
      lastWorked.merge(its.lineage().id(), its.generation(), Math::max);
    }
    Map<Contact, Seniority> outsiders = new LinkedHashMap<>(candidates);
    for (Contact member : members) {
      Lineage lineage = Objects.requireNonNull(outsiders.remove(member)).lineage();
      all.add(new Candidate(member, lineage, lastWorked.getOrDefault(lineage.id(), 0L), -1));
    }
    outsiders.forEach(
        (peer, its) -> all.add(new Candidate(peer, its.lineage(), its.generation(), its.rank())));
    return all.stream()
        .sorted(
            Comparator.comparingLong((Candidate one) -> birth(one.lineage()))
                .thenComparingLong(one -> one.lineage().id())
                .thenComparingLong(one -> -one.worked())
                .thenComparingInt(Candidate::lastRank))
        .map(Candidate::peer)
        .toList();
  }

  /** No lineage at all is younger than any. */
  private long birth(Lineage lineage) {
    return births.getOrDefault(lineage.id(), Long.MAX_VALUE);
  }

  private record Candidate(Contact peer, Lineage lineage, long worked, int lastRank) {}
}
