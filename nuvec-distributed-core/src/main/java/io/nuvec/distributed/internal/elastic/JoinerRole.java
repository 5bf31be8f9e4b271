package io.nuvec.distributed.internal.elastic;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A process outside the current generation. If it reaches every member, it applies for a place. If
 * all members are gone, it starts the next generation with whoever else waits. If it has served
 * before and finds a connected set that is larger than the generation, that set replaces it.
 */
final class JoinerRole extends Role {
  private static final long NEVER = Long.MAX_VALUE;

  /** Others outside the generation that have pinged this process, and when they last did. */
  private final Map<Contact, Long> callers = new LinkedHashMap<>();

  private List<Contact> surveyedClaimants = List.of();
  private boolean applying;
  private long nextApplicationAt = Long.MIN_VALUE;
  private long vacantSince = NEVER;
  private long foundAt = NEVER;
  private JoinWaitReason waitReason = JoinWaitReason.COLLECTING;

  JoinerRole(ParticipantState state) {
    super(state);
  }

  @Override
  JoinWaitReason waitReason() {
    JoinWaitReason leftOut = state.strikes.leftOut(state.now);
    if (leftOut != null && staysAway()) {
      return leftOut;
    }
    return applying && waitReason.equals(JoinWaitReason.COLLECTING)
        ? leadersTroubleOr(waitReason)
        : waitReason;
  }

  /** One that was left out for its strikes does, for as long as the group can do without it. */
  @Override
  boolean staysAway() {
    return state.strikes.leftOut(state.now) != null
        && state.remainingMembers().size() >= rules.minSize()
        && !state.store.leaseHasRunOut();
  }

  @Override
  void pinged(Contact by, Message.Ping ping) {
    callers.put(by, state.now);
  }

  @Override
  void gone(Contact peer) {
    callers.remove(peer);
    super.gone(peer);
  }

  @Override
  long pollInterval() {
    return applying ? rules.poll() : Math.min(rules.poll(), 2 * rules.retry());
  }

  @Override
  void advance() {
    applying = applying && state.hears(generation.leader());
    if (staysAway()) {
      applying = false;
      survey = null;
    } else if (applying) {
      apply();
    } else {
      lookAround();
    }
  }

  private void apply() {
    if (state.now < nextApplicationAt) {
      return;
    }
    nextApplicationAt = state.now + rules.retry();
    // A leader that has lost the store cannot take anybody in, but another member can.
    List<Contact> asked = leaderCannotWrite() ? generation.members() : List.of(generation.leader());
    Message apply = new Message.Apply(generation.id(), state.seniority());
    asked.forEach(member -> state.send(member, apply));
  }

  private void lookAround() {
    Survey findings = currentSurvey();
    if (!findings.advance()) {
      return;
    }
    List<Contact> unreached =
        generation.members().stream().filter(peer -> !findings.reached(peer)).toList();
    boolean mayBePaused = state.peers.mayBePaused(unreached);
    boolean vacant =
        generation.members().stream().noneMatch(findings::foundAlive)
            && ((state.store.leaseHasRunOut() && !mayBePaused)
                || state.remainingMembers().isEmpty());
    if (vacant) {
      found(findings);
      return;
    }
    vacantSince = NEVER;
    foundAt = NEVER;
    if (unreached.isEmpty()) {
      waitReason =
          generation.size() < rules.maxSize()
              ? JoinWaitReason.COLLECTING
              : JoinWaitReason.spare(rules);
      applying = true;
      survey = null;
      apply();
      return;
    }
    waitReason =
        findings
            .rejectionBy(unreached)
            .or(
                () ->
                    unreached.stream()
                        .filter(state.peers::losesLargePackets)
                        .findFirst()
                        .map(JoinWaitReason::largePacketsLost))
            .orElse(JoinWaitReason.unreached(unreached, state.self));
    if (!state.lastMembers.isEmpty() && !mayBePaused) {
      challenge(findings);
    }
  }

  private Survey currentSurvey() {
    List<Contact> claimants = state.record().claimants();
    if (survey == null
        || survey.isStale()
        || !surveyedClaimants.containsAll(claimants)
        || (survey.startedAt() < foundAt && foundAt <= state.now)) {
      callers.values().removeIf(at -> state.now - at > 2 * rules.patience());
      Set<Contact> targets = new LinkedHashSet<>(state.remainingMembers());
      targets.addAll(claimants);
      targets.addAll(callers.keySet());
      targets.addAll(state.lastMembers);
      surveyedClaimants = claimants;
      survey = new Survey(state, targets, false);
    }
    return survey;
  }

  /** The first to find the group gone writes a claim, and collects the others for the delay. */
  private void found(Survey findings) {
    vacantSince = Math.min(vacantSince, state.now);
    int found = findings.connected().size();
    waitReason =
        found < rules.minSize() ? JoinWaitReason.tooFew(found, rules) : JoinWaitReason.COLLECTING;
    if (hasClaim()) {
      foundAt = Math.min(foundAt, state.now + rules.joinDelay());
      if (findings.startedAt() >= foundAt && found >= rules.minSize()) {
        findings.propose(findings.connected());
      }
    } else if (findings.rejectionBy(surveyedClaimants).isPresent()) {
      waitReason = findings.rejectionBy(surveyedClaimants).orElseThrow();
    } else if (surveyedClaimants.stream().noneMatch(findings::reached)
        || state.now - vacantSince > rules.joinDelay() + rules.timeout()) {
      claim(findings);
    }
  }

  private void challenge(Survey findings) {
    if (findings.connected().size() > generation.size() && !findings.checkPairs()) {
      return;
    }
    if (findings.connected().size() > generation.size()) {
      findings.propose(findings.connected());
    } else {
      claim(findings);
    }
  }
}
