package io.nuvec.distributed.internal.elastic;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The newcomers and spares that ask this member for a place, and when they are due one. */
final class Applicants {
  /** A member that is lost this soon after joining may be crashing again and again. */
  private static final long SHORT_STAY = 5000;

  private static final long PROBATION_STEP = 1000;
  private static final long LONGEST_PROBATION = 5000;
  private static final long SHORT_STAYS_REMEMBERED = 30_000;

  private final Rules rules;
  private final Map<Contact, Application> applications = new LinkedHashMap<>();
  private List<Contact> lastAdmitted = List.of();
  private long admittedAt;
  private int shortStays;
  private long lastShortStayAt;

  Applicants(Rules rules) {
    this.rules = rules;
  }

  void add(Contact peer, Message.Apply apply, long now) {
    forgetSilent(now);
    Application earlier = applications.get(peer);
    long since = earlier == null ? now : earlier.since();
    applications.put(peer, new Application(peer, apply, since, now));
  }

  void remove(Contact peer) {
    applications.remove(peer);
  }

  /**
   * Those that join together now; none until the first has waited out the join delay. Each is still
   * asking, and has reached all members of that generation.
   */
  Map<Contact, Seniority> due(Generation generation, long now) {
    forgetSilent(now);
    if (applications.isEmpty()) {
      return Map.of();
    }
    long passedBy = now - probation(now);
    List<Application> ready =
        applications.values().stream()
            .filter(one -> one.apply().known().equals(generation.id()))
            .filter(one -> now - one.heardAt() <= 2 * rules.retry() && one.since() <= passedBy)
            .toList();
    Map<Contact, Seniority> due = new LinkedHashMap<>();
    if (ready.stream().anyMatch(one -> passedBy - one.since() >= rules.joinDelay())) {
      ready.forEach(one -> due.put(one.peer(), one.apply().seniority()));
    }
    return due;
  }

  /** Follows a change of the group that this process has stayed a member through. */
  void changed(Generation from, Generation to, long now) {
    to.members().forEach(applications::remove);
    if (now - admittedAt < SHORT_STAY && !to.members().containsAll(lastAdmitted)) {
      shortStays = recentShortStays(now) + 1;
      lastShortStayAt = now;
      lastAdmitted = List.of();
    }
    List<Contact> admitted = to.members().stream().filter(peer -> !from.includes(peer)).toList();
    if (!admitted.isEmpty()) {
      lastAdmitted = admitted;
      admittedAt = now;
    }
  }

  private void forgetSilent(long now) {
    applications.values().removeIf(one -> now - one.heardAt() > 2 * rules.patience());
  }

  /** How much longer newcomers must stay alive before they join, while they keep being lost. */
  private long probation(long now) {
    return Math.min(LONGEST_PROBATION, Math.max(0, recentShortStays(now) - 1) * PROBATION_STEP);
  }

  private int recentShortStays(long now) {
    return now - lastShortStayAt < SHORT_STAYS_REMEMBERED ? shortStays : 0;
  }

  private record Application(Contact peer, Message.Apply apply, long since, long heardAt) {}
}
