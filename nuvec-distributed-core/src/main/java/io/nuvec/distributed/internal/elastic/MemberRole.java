package io.nuvec.distributed.internal.elastic;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A member of the current generation. The leader renews the lease, takes newcomers in, and replaces
 * a generation that has ended. The others stand in for it, the senior first, when it does not
 * answer or cannot write.
 */
final class MemberRole extends Role {
  private final int rank;

  private final Set<Contact> leavers = new HashSet<>();
  private boolean linked;
  private long linkedAt;
  private boolean failed;

  /** When to begin a survey, if the generation has failed or is slow to link. */
  private long doubtedFrom;

  private long seniorActiveUntil = Long.MIN_VALUE;
  private long nextPingAt;
  private long renewedAt;
  private long renewalsSeen;
  private @Nullable RosterRecord noticed;

  MemberRole(ParticipantState state) {
    super(state);
    rank = generation.members().indexOf(state.self);
    renewedAt = state.now;
    doubtedFrom = state.now + rules.timeout() / 2;
    // A pong has a better age for the lineage than the generation, which may have waited.
    boolean learnsAge = generation.lineage().id() != state.seniority().lineage().id();
    nextPingAt = learnsAge ? state.now : state.now + rules.retry();
  }

  boolean mayLink() {
    return generation.size() >= rules.minSize() && !refuses();
  }

  void linked() {
    if (!failed) {
      linked = true;
      linkedAt = state.now;
      survey = null;
      state.peers.forgetSilences();
    }
  }

  void ended(@Nullable Contact culprit) {
    if (culprit != null) {
      state.peers.blame(culprit);
    }
    if (!failed) {
      failed = true;
      doubtedFrom = state.now;
      nextPingAt = state.now;
      survey = null;
    }
  }

  @Override
  @Nullable JoinWaitReason waitReason() {
    if (generation.size() < rules.minSize()) {
      return JoinWaitReason.tooFew(generation.size(), rules);
    }
    return linked && !failed ? null : leadersTroubleOr(JoinWaitReason.REGROUPING);
  }

  @Override
  void pinged(Contact by, Message.Ping ping) {
    int theirRank = generation.members().indexOf(by);
    if (theirRank >= 0 && ping.known().equals(generation.id()) && ping.failed()) {
      ended(null);
      if (theirRank < rank) {
        seniorActiveUntil = state.now + 2 * rules.retry();
      }
    }
  }

  /** While the generation runs, its own heartbeats judge the members. */
  @Override
  void gone(Contact peer) {
    if (!linked && generation.includes(peer)) {
      ended(null);
    }
    super.gone(peer);
  }

  /** Reads fall off with the rank, so the store's load grows only as the logarithm of the size. */
  @Override
  long pollInterval() {
    return survey != null ? rules.retry() : Math.max(1, rank) * rules.poll();
  }

  @Override
  void advance() {
    noticeRecord();
    if (!linked && refuses()) {
      ended(null);
    } else if (linked && !failed && state.now - linkedAt >= rules.soundLife()) {
      state.strikes.clear();
    }
    if (failed || !linked) {
      keepInTouch();
      if (isMyTurn()) {
        repair();
      } else {
        survey = null;
      }
    }
    if (!failed) {
      admit();
    }
    if (rank == 0) {
      renewLease();
    }
  }

  private boolean refuses() {
    return generation.number() <= state.lastLinked || state.lineages.objectsTo(generation, rank);
  }

  /** Learns from the record of members that have left or lost touch, and could not say so here. */
  private void noticeRecord() {
    RosterRecord record = state.store.record();
    if (record == null || record.equals(noticed) || !state.storeIsUpToDate()) {
      return;
    }
    noticed = record;
    List<Contact> claimants = record.claims().stream().map(claim -> claim.get(0)).toList();
    for (Contact member : generation.members()) {
      if (record.hasLeft(member)) {
        leavers.add(member);
        ended(null);
        state.peers.gone(member);
        super.gone(member);
      } else if (claimants.contains(member)) {
        ended(member);
      }
    }
  }

  /** Pings while there are no heartbeats, which also tells of the generation or of its end. */
  private void keepInTouch() {
    if (state.now < nextPingAt) {
      return;
    }
    nextPingAt = state.now + rules.retry();
    if (rank > 0) {
      state.ping(generation.leader(), failed, List.of());
    } else if (!failed) {
      generation.members().forEach(member -> state.ping(member, false, List.of()));
    }
  }

  private boolean isMyTurn() {
    if (rank > 0 && state.hears(generation.leader()) && !leaderCannotWrite()) {
      return false;
    }
    long deferredTo = Math.min(seniorActiveUntil, doubtedFrom + 2 * rules.patience());
    long stagger = Math.min(rank * rules.stagger(), rules.timeout());
    return survey != null || state.now >= Math.max(doubtedFrom, deferredTo) + stagger;
  }

  private void repair() {
    if (survey == null || survey.isStale()) {
      Set<Contact> targets = new LinkedHashSet<>(generation.members());
      targets.removeAll(leavers);
      targets.addAll(failed ? state.applicants.due(generation, state.now).keySet() : Set.of());
      survey = new Survey(state, targets, failed);
    }
    if (!survey.advance()) {
      return;
    }
    // If nobody is missing, the fault may lie between two others.
    boolean allAnswer = generation.members().stream().allMatch(survey::reached);
    if (allAnswer && !survey.checkPairs()) {
      return;
    }
    List<Contact> next = survey.connected();
    boolean allStay = allAnswer && next.containsAll(generation.members());
    if (allStay && !failed) {
      // They are only slow to link, or too few.
      doubtedFrom = state.now + rules.timeout() / 2;
      survey = null;
    } else if (!mayReplace(survey)) {
      claim(survey);
    } else if (state.now >= earliestWrite(survey, allStay)) {
      survey.propose(allStay ? withoutWorst(survey) : next);
    }
  }

  /** All answer, yet the generation has failed. One that keeps failing it is left out. */
  private List<Contact> withoutWorst(Survey findings) {
    List<Contact> next = new ArrayList<>(findings.connected());
    if (next.size() > rules.minSize()) {
      generation.members().stream()
          .filter(member -> findings.strikes(member) >= Strikes.LIMIT)
          .reduce(
              (senior, junior) ->
                  findings.strikes(senior) > findings.strikes(junior) ? senior : junior)
          .ifPresent(next::remove);
    }
    return next;
  }

  /**
   * A set without the leader may write only if it is larger than any set that the leader can have.
   */
  private boolean mayReplace(Survey findings) {
    if (rank == 0 || leaderCannotWrite()) {
      return true;
    }
    Contact leader = generation.leader();
    boolean leaderIsGone = isGone(leader, findings);
    long rivals =
        generation.members().stream()
            .filter(
                member ->
                    findings.reached(member)
                        ? !leaderIsGone && findings.foundHearing(member, leader)
                        : !isGone(member, findings))
            .count();
    return findings.connected().size() > rivals;
  }

  private boolean isGone(Contact member, Survey findings) {
    return leavers.contains(member) || findings.gone().contains(member);
  }

  private long earliestWrite(Survey findings, boolean allStay) {
    if (allStay && !linked) {
      // Whatever kept them from linking may do so again, and must not flood the store.
      return state.adoptedAt + rules.patience();
    }
    // A firewall can make the living look gone, so a majority gets the chance to write first.
    boolean minority = 2 * findings.connected().size() < generation.size() - leavers.size();
    return minority ? doubtedFrom + 2 * rules.retry() : state.now;
  }

  /**
   * The members are not asked again: each applicant has just reached them all. Even a full group
   * takes in one of an older lineage. Applicants ask others than the leader only if that cannot
   * write.
   */
  private void admit() {
    boolean settled =
        linked ? state.now - linkedAt >= rules.stagger() : generation.size() < rules.minSize();
    Map<Contact, Seniority> due = state.applicants.due(generation, state.now);
    if (!settled || due.isEmpty()) {
      return;
    }
    Seniority members =
        linked
            ? new Seniority(generation.lineageOnceLinked(), generation.number(), 0)
            : new Seniority(generation.lineage(), state.seniority().generation(), 0);
    Map<Contact, Seniority> all = new LinkedHashMap<>(due);
    generation.members().forEach(member -> all.put(member, members));
    List<Contact> next =
        state.lineages.order(generation, all).stream().limit(rules.maxSize()).toList();
    if (!next.equals(generation.members())) {
      state.propose(next, all);
    }
  }

  private void renewLease() {
    RosterRecord record = state.record();
    if (record.renewals() > renewalsSeen) {
      renewalsSeen = record.renewals();
      renewedAt = state.now;
    }
    if (state.now - renewedAt >= rules.renewal()) {
      renewalsSeen = record.renewals();
      state.store.write(record.renewed(rules.timeout()), state.now);
    }
  }
}
