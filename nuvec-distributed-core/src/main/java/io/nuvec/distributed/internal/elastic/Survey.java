package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.internal.elastic.Message.Pong;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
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
 * <p>Patience counts from the last answer, so a slow machine gets through a large group.
 */
final class Survey {
  private final Context context;
  private final boolean failed;
  private final Set<Peer> awaited;
  private final Map<Peer, Pong> answers = new LinkedHashMap<>();
  private final Set<Peer> gone = new HashSet<>();
  private final Map<Peer, String> rejections = new LinkedHashMap<>();
  private final Map<Peer, Set<Long>> heardBy = new HashMap<>();
  private final long startedAt;
  private long lastNewsAt;
  private long nextPingAt;
  private boolean checksPairs;
  private boolean finished;
  private long finishedAt;
  private @Nullable List<Peer> connected;

  /** {@code failed} tells those asked that the current generation has ended. */
  Survey(Context context, Collection<Peer> targets, boolean failed) {
    this.context = context;
    this.failed = failed;
    awaited = new LinkedHashSet<>(targets);
    awaited.remove(context.self);
    answers.put(context.self, new Pong(context.generation.number(), context.seniority, List.of()));
    startedAt = context.now;
    lastNewsAt = startedAt;
    nextPingAt = startedAt;
  }

  /**
   * True once it has finished.
   *
   * @param suspects have been silent already, and get half the time
   */
  boolean advance(Set<Peer> suspects) {
    if (finished) {
      return true;
    }
    long patience = context.rules.patience();
    boolean onlySuspects = !checksPairs && suspects.containsAll(awaited);
    if (awaited.isEmpty() || context.now - lastNewsAt >= (onlySuspects ? patience / 2 : patience)) {
      finished = true;
      finishedAt = context.now;
    } else if (context.now >= nextPingAt) {
      nextPingAt = context.now + context.rules.retry();
      for (Peer peer : awaited) {
        context.ping(peer, failed, checksPairs ? unconfirmedPartners(peer) : List.of());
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
      lastNewsAt = context.now;
      nextPingAt = context.now;
      awaited.clear();
      answers.keySet().stream().filter(this::hasUnconfirmedPartners).forEach(awaited::add);
    }
    return advance(Set.of());
  }

  void answered(Peer peer, Pong pong) {
    if (finished || !awaited.contains(peer)) {
      return;
    }
    if (!checksPairs) {
      answers.put(peer, pong);
      settle(peer);
    } else if (heardBy.computeIfAbsent(peer, key -> new HashSet<>()).addAll(pong.hears())) {
      lastNewsAt = context.now;
      if (!hasUnconfirmedPartners(peer)) {
        settle(peer);
      }
    }
  }

  void gone(Peer peer) {
    if (!finished && awaited.contains(peer)) {
      gone.add(peer);
      answers.remove(peer);
      settle(peer);
      awaited.removeIf(other -> checksPairs && !hasUnconfirmedPartners(other));
    }
  }

  void rejectedBy(Peer peer, String why) {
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
    return finished && context.now - finishedAt > context.rules.patience() / 2;
  }

  /** Those that are known to be no more: nothing listens at their address, or another process. */
  Set<Peer> gone() {
    return gone;
  }

  boolean reached(Peer peer) {
    return answers.containsKey(peer);
  }

  /** Whether it is there, even if it turned this process away. */
  boolean foundAlive(Peer peer) {
    return reached(peer) || rejections.containsKey(peer);
  }

  /** Why one of these turned this process away, if one did. */
  Optional<String> rejectionBy(List<Peer> peers) {
    return peers.stream().map(rejections::get).filter(Objects::nonNull).findFirst();
  }

  boolean foundHearing(Peer listener, Peer peer) {
    Pong pong = answers.get(listener);
    return pong != null && pong.hears().contains(peer.id());
  }

  /** The newest generation that any of those reached has been in. */
  long lastServed() {
    return answers.values().stream().mapToLong(one -> one.seniority().generation()).max().orElse(0);
  }

  /**
   * Once it has finished, the roster that it suggests: members in their order, and then the others
   * by seniority, as far as there is room.
   */
  List<Peer> connected() {
    if (connected == null) {
      List<Peer> all = new ArrayList<>(context.generation.members());
      all.retainAll(answers.keySet());
      Set<Peer> members = Set.copyOf(all);
      answers.entrySet().stream()
          .filter(answer -> !members.contains(answer.getKey()))
          .sorted(Comparator.comparing(answer -> answer.getValue().seniority()))
          .forEach(answer -> all.add(answer.getKey()));
      List<Peer> linked = checksPairs ? ConnectedSet.largest(all, this::confirmed) : all;
      connected = linked.stream().limit(context.rules.maxSize()).toList();
    }
    return connected;
  }

  private void settle(Peer peer) {
    awaited.remove(peer);
    lastNewsAt = context.now;
  }

  private boolean hasUnconfirmedPartners(Peer peer) {
    return !unconfirmedPartners(peer).isEmpty();
  }

  /** One ping proves both directions, so of each pair only the one with the lower id is asked. */
  private List<Peer> unconfirmedPartners(Peer peer) {
    return answers.keySet().stream()
        .filter(other -> peer.id() < other.id() && !confirmed(peer, other))
        .toList();
  }

  private boolean confirmed(Peer one, Peer other) {
    return one.equals(context.self)
        || other.equals(context.self)
        || heardBy.getOrDefault(one, Set.of()).contains(other.id())
        || heardBy.getOrDefault(other, Set.of()).contains(one.id());
  }
}
