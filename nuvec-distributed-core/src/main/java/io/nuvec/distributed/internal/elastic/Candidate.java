package io.nuvec.distributed.internal.elastic;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A process outside the current generation. If it reaches every member, it applies for a place. If
 * the group is no more, it founds the next with whoever else waits. If it has served before and
 * finds a connected set that is larger than the generation, that set replaces it.
 */
final class Candidate extends Role {
  private static final long NEVER = Long.MAX_VALUE;

  /** Others outside the generation that have pinged this process, and when they last did. */
  private final Map<Peer, Long> callers = new LinkedHashMap<>();

  private List<Peer> surveyedClaimants = List.of();
  private boolean applying;
  private long nextApplicationAt = Long.MIN_VALUE;
  private long vacantSince = NEVER;
  private long foundAt = NEVER;
  private @Nullable String rejection;
  private List<Peer> unreached = List.of();

  Candidate(Context context) {
    super(context);
  }

  /** Why a member turned this process away, if one did. */
  @Nullable String rejection() {
    return rejection;
  }

  /** The members that did not answer the last survey. */
  List<Peer> unreached() {
    return unreached;
  }

  boolean isFounding() {
    return vacantSince != NEVER;
  }

  boolean isSpare() {
    return applying && generation.size() >= rules.maxSize();
  }

  @Override
  void pinged(Peer by, Message.Ping ping) {
    callers.put(by, context.now);
  }

  @Override
  void gone(Peer peer) {
    callers.remove(peer);
    super.gone(peer);
  }

  @Override
  long pollInterval() {
    return applying ? rules.poll() : Math.min(rules.poll(), 2 * rules.retry());
  }

  @Override
  void advance() {
    applying = applying && context.hears(generation.coordinator());
    if (applying) {
      apply();
    } else {
      lookAround();
    }
  }

  private void apply() {
    if (context.now < nextApplicationAt) {
      return;
    }
    nextApplicationAt = context.now + rules.retry();
    // A coordinator that has lost the store cannot take anybody in, but another member can.
    List<Peer> asked =
        context.store.leaseHasRunOut() ? generation.members() : List.of(generation.coordinator());
    asked.forEach(
        member -> context.send(member, new Message.Apply(generation.number(), context.seniority)));
  }

  private void lookAround() {
    Survey findings = currentSurvey();
    if (!findings.advance(Set.of())) {
      return;
    }
    rejection = findings.rejection();
    unreached = generation.members().stream().filter(peer -> !findings.reached(peer)).toList();
    boolean vacant =
        generation.members().stream().noneMatch(findings::foundAlive)
            && (context.store.leaseHasRunOut() || context.remainingMembers().isEmpty());
    if (vacant) {
      found(findings);
      return;
    }
    vacantSince = NEVER;
    foundAt = NEVER;
    if (unreached.isEmpty()) {
      applying = true;
      survey = null;
      apply();
    } else if (context.seniority.hasServed()) {
      challenge(findings);
    }
  }

  private Survey currentSurvey() {
    List<Peer> claimants = context.record().claimants();
    if (survey == null
        || survey.isStale()
        || !surveyedClaimants.containsAll(claimants)
        || (survey.startedAt() < foundAt && foundAt <= context.now)) {
      callers.values().removeIf(at -> context.now - at > 2 * rules.patience());
      Set<Peer> targets = new LinkedHashSet<>(context.remainingMembers());
      targets.addAll(claimants);
      targets.addAll(callers.keySet());
      targets.addAll(context.lastColleagues);
      surveyedClaimants = claimants;
      survey = new Survey(context, targets, false);
    }
    return survey;
  }

  /** The first to find the group gone writes a claim, and collects the others for the delay. */
  private void found(Survey findings) {
    vacantSince = Math.min(vacantSince, context.now);
    if (hasClaim()) {
      foundAt = Math.min(foundAt, context.now + rules.joinDelay());
      if (findings.startedAt() >= foundAt && findings.connected().size() >= rules.minSize()) {
        context.propose(findings.connected(), findings.lastServed());
      }
    } else if (surveyedClaimants.stream().noneMatch(findings::foundAlive)
        || (rejection == null && context.now - vacantSince > rules.joinDelay() + rules.timeout())) {
      claim(findings);
    }
  }

  private void challenge(Survey findings) {
    if (findings.connected().size() > generation.size() && !findings.checkPairs()) {
      return;
    }
    if (findings.connected().size() > generation.size()) {
      context.propose(findings.connected(), findings.lastServed());
    } else {
      claim(findings);
    }
  }
}
