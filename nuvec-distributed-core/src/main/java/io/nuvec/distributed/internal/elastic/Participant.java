package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.internal.config.Secret;
import io.nuvec.distributed.internal.elastic.Message.Apply;
import io.nuvec.distributed.internal.elastic.Message.LargePacketsLost;
import io.nuvec.distributed.internal.elastic.Message.News;
import io.nuvec.distributed.internal.elastic.Message.Ping;
import io.nuvec.distributed.internal.elastic.Message.Pong;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One process's part in the membership protocol, as a state machine with no I/O and no clock. Its
 * driver sets the time, reports what has happened, and then calls {@link #advance}: after each
 * batch of events, and at least every {@link #TICK} milliseconds. One thread at a time.
 *
 * <p>Safety rests on three rules. Everything else only decides who proposes what, and when.
 *
 * <ol>
 *   <li>A generation exists once a compare-and-set has accepted it. So while the store keeps what
 *       it accepts, a number has one roster.
 *   <li>All generations are in one order, and a process only moves forward in it. It tells whoever
 *       is behind, and that includes the store. So groups that a forgetful store has let arise all
 *       come to the last one, and the next number is above all of theirs.
 *   <li>A process refuses to link a generation that would give it a younger {@link Lineage}'s
 *       state, or a number that it has had. So neither a proposer nor the store can cost it its
 *       state: the generation fails, and the next one has the right order.
 * </ol>
 */
final class Participant {
  static final long TICK = 50;

  private final ParticipantState state;
  private final Effects effects;
  private final Set<Contact> closers = new HashSet<>();

  /** Null until the store has first answered. */
  private @Nullable Role role;

  private boolean leaving;

  Participant(Contact self, Rules rules, Effects effects, RandomGenerator random, long now) {
    this.effects = effects;
    state = new ParticipantState(self, rules, effects, random);
    at(now);
  }

  /** Sets the time, in milliseconds on any clock that never goes back. */
  void at(long now) {
    if (role != null && now - state.now > Math.max(4 * TICK, state.rules.patience() / 2)) {
      // This process was stopped itself, so the others' silence proves nothing.
      role.survey = null;
      state.peers.forgetSilences();
    }
    state.now = now;
    state.peers.at(now);
  }

  /** Does whatever is due. */
  void advance() {
    if (leaving) {
      if (!hasLeft()) {
        state.store.write(state.record().withLeaver(state.self, state.seniority()), state.now);
      }
    } else if (role != null) {
      role.advance();
      if (storeHasForgotten()) {
        state.store.write(state.record(), state.now);
      }
    }
    state.store.poll(state.now, role == null ? 0 : role.pollInterval());
  }

  void received(Contact from, Message message) {
    if (role == null || leaving || role.staysAway()) {
      return;
    }
    state.peers.runs(from);
    if (state.generation.id().isAfter(message.known())) {
      state.send(from, new News(state.generation));
    }
    if (message instanceof Ping ping) {
      role.pinged(from, ping);
      ping.alsoPing().stream()
          .filter(peer -> !state.hears(peer))
          .forEach(peer -> state.ping(peer, false, List.of()));
      answer(from, ping.alsoPing());
    } else if (message instanceof Pong pong) {
      state.peers.answered(from);
      state.lineages.heardOf(pong.seniority().lineage(), state.now);
      role.answered(from, pong);
    } else if (message instanceof Apply apply) {
      state.lineages.heardOf(apply.seniority().lineage(), state.now);
      if (role instanceof MemberRole && !state.generation.includes(from)) {
        state.applicants.add(from, apply, state.now);
      }
      answer(from, List.of());
    } else if (message instanceof Message.Closing) {
      closers.add(from);
    } else if (message instanceof LargePacketsLost) {
      state.peers.lostLargePackets(from);
    } else if (message instanceof News news && news.known().isAfter(state.generation.id())) {
      state.store.restartLeaseCount();
      adopt(news.generation());
    }
  }

  /** Nothing listens at that process's address, or another process does. */
  void gone(Contact peer) {
    state.peers.gone(peer);
    state.applicants.remove(peer);
    if (role != null) {
      role.gone(peer);
    }
  }

  /** That process is there, but has another key, secret or release, or other settings. */
  void rejectedBy(Contact peer, JoinWaitReason why) {
    state.peers.runs(peer);
    if (role != null && role.survey != null) {
      role.survey.rejectedBy(peer, why);
    }
  }

  /** That process has dialled this one, and only its small packets have arrived. */
  void lostLargePackets(Contact from) {
    state.peers.runs(from);
    state.peers.lostLargePackets(from);
    state.send(from, new LargePacketsLost(state.generation.id()));
  }

  /** The application has that generation, which may no longer be the newest. */
  void linked(Generation generation) {
    state.lastLinked = generation.number();
    state.lineages.heardOf(generation.lineageOnceLinked(), state.now);
    if (generation.leader().equals(state.self)) {
      // Its own state is the one that the others copy.
      worked(generation);
    }
    if (role instanceof MemberRole member && generation.id().equals(state.generation.id())) {
      member.linked();
    }
  }

  /** The application has finished a collective in that generation, so it has rank 0's state. */
  void worked(Generation generation) {
    Lineage had = state.seniority().lineage();
    state.lineages.worked(generation, generation.members().indexOf(state.self));
    Lineage has = state.seniority().lineage();
    if (!had.isNone() && had.id() != has.id()) {
      effects.warn(
          ("%s worked in a group that began %s s ago, apart from one that began %s s ago. They have"
                  + " met in generation %s, where the older one's members come first. Whatever is"
                  + " copied from rank 0, %s, replaces what the younger one did")
              .formatted(
                  state.self,
                  had.age() / 1000,
                  has.age() / 1000,
                  generation.number(),
                  generation.leader()));
    }
  }

  /**
   * That generation is down here.
   *
   * @param ownLinkFailure what happened, if it broke at a link of which this process is one end
   */
  void ended(Generation generation, @Nullable Contact culprit, @Nullable String ownLinkFailure) {
    if (role instanceof MemberRole member && generation.id().equals(state.generation.id())) {
      member.ended(culprit);
      if (ownLinkFailure != null) {
        state.strikes.linkFailed(ownLinkFailure);
      }
    }
  }

  /** The answer to {@link Effects#read}, with version 0 and null if there is no record. */
  void storeRead(long request, long version, @Nullable RosterRecord record) {
    state.store.read(request, version, record, state.now);
    followStore();
  }

  /** The answer to {@link Effects#write}. */
  void storeWritten(long request, boolean accepted) {
    Generation before = state.generation;
    state.store.written(request, accepted, state.now);
    followStore();
    if (!state.generation.equals(before)) {
      Set<Contact> concerned = new LinkedHashSet<>(state.generation.members());
      concerned.addAll(before.members());
      concerned.forEach(peer -> state.send(peer, new News(state.generation)));
    }
  }

  void storeFailed(long request, JoinWaitReason why) {
    state.store.failed(request, why, state.now);
  }

  /** From now on it only notes in the record that it has left, so that none wait for its lease. */
  void leave() {
    leaving = true;
  }

  boolean hasLeft() {
    return leaving && !state.remainingMembers().contains(state.self);
  }

  /** Tells the members that it will leave. That changes nothing but what they say of it. */
  void announceClosing() {
    if (state.generation.includes(state.self)) {
      state
          .generation
          .members()
          .forEach(member -> state.send(member, new Message.Closing(state.generation.id())));
    }
  }

  /** The members of this generation and the last that have announced their closing. */
  Set<Contact> closers() {
    return closers;
  }

  /** What connections must prove. Until the record has one, no other process knows it. */
  Secret secret() {
    return state.secret;
  }

  Standing standing() {
    JoinWaitReason own = role == null ? JoinWaitReason.STARTING : role.waitReason();
    JoinWaitReason problem = state.store.problem(state.now);
    return new Standing(
        state.generation,
        state.memberSince,
        role instanceof MemberRole member && member.mayLink(),
        own == null || problem == null ? own : problem,
        problem,
        state.store.latency());
  }

  private void answer(Contact asker, List<Contact> askedAbout) {
    List<Long> hears =
        Stream.concat(state.generation.members().stream().limit(1), askedAbout.stream())
            .filter(state::hears)
            .map(Contact::id)
            .toList();
    state.send(asker, state.pong(hears));
  }

  /** It has lost a write, gone back to a backup or come back empty. */
  private boolean storeHasForgotten() {
    return state.generation.number() > 0
        && state.store.wasReadAfter(state.adoptedAt)
        && !state.storeIsUpToDate();
  }

  private void followStore() {
    RosterRecord stored = state.store.record();
    if (stored == null) {
      if (role == null && state.store.hasAnswered()) {
        role = new JoinerRole(state);
      }
    } else if (!state.generation.id().isAfter(stored.generation().id())) {
      state.secret = Objects.requireNonNullElse(stored.secret(), state.secret);
      stored.endings().forEach(state.lineages::ended);
      if (role == null || !state.storeIsUpToDate()) {
        adopt(stored.generation());
      }
    }
  }

  private void adopt(Generation next) {
    Generation previous = state.generation;
    state.generation = next;
    state.adoptedAt = state.now;
    closers.removeIf(peer -> !previous.includes(peer) && !next.includes(peer));
    state.lineages.heardOf(next.lineage(), state.now);
    state.strikes.changed(previous, next, state.self, state.now);
    if (next.includes(state.self)) {
      if (role instanceof MemberRole) {
        state.applicants.changed(previous, next, state.now);
      }
      // A generation that this process has not seen may have been without it.
      if (!previous.includes(state.self) || next.number() != previous.number() + 1) {
        state.memberSince = next.number();
      }
      state.lastMembers = next.members();
      role = new MemberRole(state);
    } else {
      state.memberSince = 0;
      role = new JoinerRole(state);
    }
    effects.adopt(next);
  }
}
