package io.nuvec.distributed.internal.elastic;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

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
  private Hindrance hindrance = Hindrance.COLLECTING;

  Candidate(Context context) {
    super(context);
  }

  @Override
  Hindrance hindrance() {
    return hindrance;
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
    List<Peer> unreached =
        generation.members().stream().filter(peer -> !findings.reached(peer)).toList();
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
      hindrance =
          generation.size() < rules.maxSize() ? Hindrance.COLLECTING : Hindrance.spare(rules);
      applying = true;
      survey = null;
      apply();
      return;
    }
    hindrance = rejectionOr(Hindrance.unreached(unreached, context.self), findings, unreached);
    if (context.seniority.hasServed()) {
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
    int found = findings.connected().size();
    hindrance = found < rules.minSize() ? Hindrance.tooFew(found, rules) : Hindrance.COLLECTING;
    if (hasClaim()) {
      foundAt = Math.min(foundAt, context.now + rules.joinDelay());
      if (findings.startedAt() >= foundAt && found >= rules.minSize()) {
        context.propose(findings.connected(), findings.lastServed());
      }
    } else if (findings.rejectionBy(surveyedClaimants).isPresent()) {
      hindrance = rejectionOr(hindrance, findings, surveyedClaimants);
    } else if (surveyedClaimants.stream().noneMatch(findings::reached)
        || context.now - vacantSince > rules.joinDelay() + rules.timeout()) {
      claim(findings);
    }
  }

  private static Hindrance rejectionOr(Hindrance otherwise, Survey findings, List<Peer> peers) {
    return findings
        .rejectionBy(peers)
        .map(why -> new Hindrance(Hindrance.Kind.MISCONFIGURED, why))
        .orElse(otherwise);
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
