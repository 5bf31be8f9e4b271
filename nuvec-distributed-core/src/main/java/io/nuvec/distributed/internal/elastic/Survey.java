package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.internal.elastic.Message.Pong;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whom this process reaches, by pinging each until it answers or is given up. On request
 * it goes on to find out which of them reach each other, which takes a ping for every pair.
 *
 * <p>The time to answer counts from the last answer of any, so a slow machine gets through a large
 * group. A member also waits for those members that may only be paused.
 */
final class Survey {
  private final ParticipantState state;
  private final boolean failed;
  private final Set<Contact> awaited;
  private final Map<Contact, Pong> answers = new LinkedHashMap<>();
  private final Set<Contact> gone = new HashSet<>();
  private final Map<Contact, JoinWaitReason> rejections = new LinkedHashMap<>();
  private final Map<Contact, Set<Long>> heardBy = new HashMap<>();
  private final long startedAt;
  private long lastNewsAt;
  private long nextPingAt;
  private boolean checksPairs;
  private boolean finished;
  private long finishedAt;
  private @Nullable List<Contact> connected;

  /** {@code failed} tells those asked that the current generation has ended. */
  Survey(ParticipantState state, Collection<Contact> targets, boolean failed) {
    this.state = state;
    this.failed = failed;
    awaited = new LinkedHashSet<>(targets);
    awaited.remove(state.self);
    answers.put(state.self, state.pong(List.of()));
    startedAt = state.now;
    lastNewsAt = startedAt;
    nextPingAt = startedAt;
  }

  /** True once it has finished. */
  boolean advance() {
    if (finished) {
      return true;
    }
    if (state.generation.includes(state.self) && state.peers.mayBePaused(membersInQuestion())) {
      lastNewsAt = state.now;
    }
    long patience = state.rules.patience();
    // Those have been silent already, and get half the time.
    boolean onlyOverdue = !checksPairs && awaited.stream().allMatch(state.peers::isOverdue);
    if (awaited.isEmpty() || state.now - lastNewsAt >= (onlyOverdue ? patience / 2 : patience)) {
      finished = true;
      finishedAt = state.now;
    } else if (state.now >= nextPingAt) {
      nextPingAt = state.now + state.rules.retry();
      for (Contact peer : checksPairs ? answers.keySet() : awaited) {
        state.ping(peer, failed, checksPairs ? unconfirmedPartners(peer) : List.of());
      }
    }
    return finished;
  }

  /** After the first round: whether the second has finished too. Starts it if need be. */
  boolean checkPairs() {
    if (!checksPairs) {
      checksPairs = true;
      finished = false;
      connected = null;
      lastNewsAt = state.now;
      nextPingAt = state.now;
      awaited.clear();
      answers.keySet().stream().filter(this::hasUnconfirmedPartners).forEach(awaited::add);
    }
    return advance();
  }

  /** A pong from before this generation may be long out of date, so its sender is asked again. */
  void answered(Contact peer, Pong pong) {
    if (finished || !awaited.contains(peer) || state.generation.id().isAfter(pong.known())) {
      return;
    }
    if (!checksPairs) {
      answers.put(peer, pong);
      settle(peer);
    } else if (heardBy.computeIfAbsent(peer, key -> new HashSet<>()).addAll(pong.hears())) {
      lastNewsAt = state.now;
      if (!hasUnconfirmedPartners(peer)) {
        settle(peer);
      }
    }
  }

  void gone(Contact peer) {
    if (!finished && awaited.contains(peer)) {
      gone.add(peer);
      answers.remove(peer);
      settle(peer);
      awaited.removeIf(other -> checksPairs && !hasUnconfirmedPartners(other));
    }
  }

  void rejectedBy(Contact peer, JoinWaitReason why) {
    if (!finished && !checksPairs && awaited.contains(peer)) {
      rejections.put(peer, why);
      settle(peer);
    }
  }

  long startedAt() {
    return startedAt;
  }

  /** Whether it finished so long ago that nothing should be decided by it. */
  boolean isStale() {
    return finished && state.now - finishedAt > state.rules.patience() / 2;
  }

  /** Those that are known to have ended: nothing listens at their address, or another process. */
  Set<Contact> gone() {
    return gone;
  }

  boolean reached(Contact peer) {
    return answers.containsKey(peer);
  }

  /** Whether it is there, even if it turned this process away. */
  boolean foundAlive(Contact peer) {
    return reached(peer) || rejections.containsKey(peer);
  }

  /** Why one of these turned this process away, if one did. */
  Optional<JoinWaitReason> rejectionBy(List<Contact> peers) {
    return peers.stream().map(rejections::get).filter(Objects::nonNull).findFirst();
  }

  boolean foundHearing(Contact listener, Contact peer) {
    Pong pong = answers.get(listener);
    return pong != null && pong.hears().contains(peer.id());
  }

  int strikes(Contact peer) {
    Pong pong = answers.get(peer);
    return pong == null ? 0 : pong.strikes();
  }

  /** Tries to store the next generation, of processes that it has reached. */
  void propose(List<Contact> members) {
    state.propose(members, seniorities());
  }

  /** Once it has finished, the roster that it suggests, as far as there is room. */
  List<Contact> connected() {
    if (connected == null) {
      List<Contact> all = state.lineages.order(state.generation, seniorities());
      List<Contact> linked = checksPairs ? ConnectedSet.largest(all, this::confirmed) : all;
      connected = linked.stream().limit(state.rules.maxSize()).toList();
    }
    return connected;
  }

  private Map<Contact, Seniority> seniorities() {
    Map<Contact, Seniority> all = new LinkedHashMap<>();
    answers.forEach((peer, pong) -> all.put(peer, pong.seniority()));
    return all;
  }

  private List<Contact> membersInQuestion() {
    Set<Contact> asked = checksPairs ? answers.keySet() : awaited;
    return state.generation.members().stream().filter(asked::contains).toList();
  }

  private void settle(Contact peer) {
    awaited.remove(peer);
    lastNewsAt = state.now;
  }

  private boolean hasUnconfirmedPartners(Contact peer) {
    return !unconfirmedPartners(peer).isEmpty();
  }

  /** One ping proves both directions, so of each pair only the one with the lower id is asked. */
  private List<Contact> unconfirmedPartners(Contact peer) {
    return answers.keySet().stream()
        .filter(other -> peer.id() < other.id() && !confirmed(peer, other))
        .toList();
  }

  private boolean confirmed(Contact one, Contact other) {
    return one.equals(state.self)
        || other.equals(state.self)
        || heardBy.getOrDefault(one, Set.of()).contains(other.id())
        || heardBy.getOrDefault(other, Set.of()).contains(one.id());
  }
}
