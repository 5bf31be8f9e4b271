package io.nuvec.distributed.internal.elastic;

import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A member of the current generation. The coordinator renews the lease, takes newcomers in, and
 * replaces a generation that has ended. The others stand in for it, the senior first, when it does
 * not answer or its lease has run out.
 */
final class Incumbent extends Role {
  private final int rank;
  private final long adoptedAt;
  private final Set<Peer> suspects = new HashSet<>();
  private final Set<Peer> leavers = new HashSet<>();
  private boolean linked;
  private long linkedAt;
  private boolean failed;

  /** From when a generation that has failed, or is slow to link, is looked into. */
  private long doubtedFrom;

  private long seniorActiveUntil = Long.MIN_VALUE;
  private long nextPingAt;
  private long renewedAt;
  private long renewalsSeen;
  private @Nullable RosterRecord noticed;

  Incumbent(Context context) {
    super(context);
    rank = generation.members().indexOf(context.self);
    adoptedAt = context.now;
    renewedAt = adoptedAt;
    doubtedFrom = adoptedAt + rules.timeout() / 2;
    nextPingAt = adoptedAt + rules.retry();
  }

  void linked() {
    if (!failed) {
      linked = true;
      linkedAt = context.now;
      survey = null;
    }
  }

  void ended(@Nullable Peer culprit) {
    if (culprit != null) {
      suspects.add(culprit);
      context.forget(culprit);
    }
    if (!failed) {
      failed = true;
      doubtedFrom = context.now;
      nextPingAt = context.now;
      survey = null;
    }
  }

  @Override
  @Nullable Hindrance hindrance() {
    if (generation.size() < rules.minSize()) {
      return Hindrance.tooFew(generation.size(), rules);
    }
    return linked && !failed ? null : Hindrance.REGROUPING;
  }

  @Override
  void pinged(Peer by, Message.Ping ping) {
    int theirRank = generation.members().indexOf(by);
    if (theirRank >= 0 && ping.known() == generation.number() && ping.failed()) {
      ended(null);
      if (theirRank < rank) {
        seniorActiveUntil = context.now + 2 * rules.retry();
      }
    }
  }

  /** While the generation runs, its own heartbeats judge the members. */
  @Override
  void gone(Peer peer) {
    if (!linked && generation.includes(peer)) {
      ended(peer);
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
    if (failed || !linked) {
      keepInTouch();
      if (isMyTurn()) {
        repair();
      } else {
        survey = null;
      }
    }
    if (!failed && (rank == 0 || context.store.leaseHasRunOut())) {
      admit();
    }
    if (rank == 0) {
      renewLease();
    }
  }

  /** A member may be able to reach the store, and not this process. */
  private void noticeRecord() {
    RosterRecord record = context.store.record();
    if (record == null || record.equals(noticed) || !context.storeIsAbreast()) {
      return;
    }
    noticed = record;
    List<Peer> claimants = record.claims().stream().map(claim -> claim.get(0)).toList();
    for (Peer member : generation.members()) {
      if (record.hasLeft(member)) {
        leavers.add(member);
        ended(member);
        super.gone(member);
      } else if (claimants.contains(member)) {
        ended(member);
      }
    }
  }

  /** Stands in for the heartbeats, and tells of the generation or its end those who missed it. */
  private void keepInTouch() {
    if (context.now < nextPingAt) {
      return;
    }
    nextPingAt = context.now + rules.retry();
    if (rank > 0) {
      context.ping(generation.coordinator(), failed, List.of());
    } else if (!failed) {
      generation.members().forEach(member -> context.ping(member, false, List.of()));
    }
  }

  private boolean isMyTurn() {
    if (rank > 0 && context.hears(generation.coordinator()) && !context.store.leaseHasRunOut()) {
      return false;
    }
    long deferredTo = Math.min(seniorActiveUntil, doubtedFrom + 2 * rules.patience());
    long stagger = Math.min(rank * rules.stagger(), rules.timeout());
    return survey != null || context.now >= Math.max(doubtedFrom, deferredTo) + stagger;
  }

  private void repair() {
    if (survey == null || survey.isStale()) {
      Set<Peer> targets = new LinkedHashSet<>(generation.members());
      targets.removeAll(leavers);
      targets.addAll(failed ? context.applicants.due(generation, context.now) : List.of());
      survey = new Survey(context, targets, failed);
    }
    if (!survey.advance(suspects)) {
      return;
    }
    // If nobody is missing, the fault may lie between two others.
    boolean allAnswer = generation.members().stream().allMatch(survey::reached);
    if (allAnswer && !survey.checkPairs()) {
      return;
    }
    List<Peer> next = survey.connected();
    boolean allStay = allAnswer && next.containsAll(generation.members());
    if (allStay && !failed) {
      // They are only slow to link, or too few.
      doubtedFrom = context.now + rules.timeout() / 2;
      survey = null;
    } else if (!mayReplace(survey)) {
      claim(survey);
    } else if (context.now >= earliestWrite(survey, allStay)) {
      context.propose(next, survey.lastServed());
    }
  }

  /** Only a set that is larger than any that the coordinator may have can do without it. */
  private boolean mayReplace(Survey findings) {
    if (rank == 0 || context.store.leaseHasRunOut()) {
      return true;
    }
    Peer coordinator = generation.coordinator();
    boolean coordinatorIsGone = isGone(coordinator, findings);
    long rivals =
        generation.members().stream()
            .filter(
                member ->
                    findings.reached(member)
                        ? !coordinatorIsGone && findings.foundHearing(member, coordinator)
                        : !isGone(member, findings))
            .count();
    return findings.connected().size() > rivals;
  }

  private boolean isGone(Peer member, Survey findings) {
    return leavers.contains(member) || findings.gone().contains(member);
  }

  private long earliestWrite(Survey findings, boolean allStay) {
    if (allStay && !linked) {
      // Whatever kept them from linking may do so again, and must not flood the store.
      return adoptedAt + rules.patience();
    }
    // A firewall can make the living look gone, so a majority gets the chance to write first.
    boolean minority = 2 * findings.connected().size() < generation.size() - leavers.size();
    return minority ? doubtedFrom + 2 * rules.retry() : context.now;
  }

  /** The members are not asked again: each applicant has just reached them all. */
  private void admit() {
    boolean settled =
        linked ? context.now - linkedAt >= rules.stagger() : generation.size() < rules.minSize();
    if (!settled || generation.size() >= rules.maxSize()) {
      return;
    }
    List<Peer> due = context.applicants.due(generation, context.now);
    if (!due.isEmpty()) {
      context.propose(
          Stream.concat(generation.members().stream(), due.stream())
              .limit(rules.maxSize())
              .toList(),
          context.applicants.lastServed());
    }
  }

  /** Also puts back a record that was deleted, or restored from a backup. */
  private void renewLease() {
    RosterRecord record = context.record();
    if (record.renewals() > renewalsSeen) {
      renewalsSeen = record.renewals();
      renewedAt = context.now;
    }
    if (context.now - renewedAt >= rules.renewal() || !context.storeIsAbreast()) {
      renewalsSeen = record.renewals();
      context.store.write(record.renewed(rules.timeout()), context.now);
    }
  }
}
