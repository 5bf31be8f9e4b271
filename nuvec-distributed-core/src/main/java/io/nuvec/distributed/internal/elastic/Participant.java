package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.internal.config.Secret;
import io.nuvec.distributed.internal.elastic.Message.Apply;
import io.nuvec.distributed.internal.elastic.Message.News;
import io.nuvec.distributed.internal.elastic.Message.Ping;
import io.nuvec.distributed.internal.elastic.Message.Pong;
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
 * <p>Safety rests on the store alone: a generation exists once a compare-and-set has accepted it.
 * Everything else only decides who proposes what, and when.
 */
final class Participant {
  static final long TICK = 50;

  private final ParticipantState state;
  private final Effects effects;

  /** Null until the store has first answered. */
  private @Nullable Role role;

  private boolean leaving;

  Participant(Contact self, Rules rules, Effects effects, RandomGenerator random, long now) {
    this.effects = effects;
    state = new ParticipantState(self, rules, effects, random);
    state.now = now;
  }

  /** Sets the time, in milliseconds on any clock that never goes back. */
  void at(long now) {
    if (role != null && now - state.now > Math.max(4 * TICK, state.rules.patience() / 2)) {
      // This process was stopped itself, so the others' silence proves nothing.
      role.survey = null;
    }
    state.now = now;
  }

  /** Does whatever is due. */
  void advance() {
    state.forgetSilent();
    if (leaving) {
      if (!hasLeft()) {
        state.store.write(state.record().withLeaver(state.self), state.now);
      }
    } else if (role != null) {
      role.advance();
    }
    state.store.poll(state.now, role == null ? 0 : role.pollInterval());
  }

  void received(Contact from, Message message) {
    if (role == null || leaving) {
      return;
    }
    if (message.known() < state.generation.number()) {
      state.send(from, new News(state.generation));
    }
    if (message instanceof Ping ping) {
      role.pinged(from, ping);
      ping.alsoPing().stream()
          .filter(peer -> !state.hears(peer))
          .forEach(peer -> state.ping(peer, false, List.of()));
      answer(from, ping.alsoPing());
    } else if (message instanceof Pong pong) {
      state.heard(from);
      if (role.survey != null) {
        role.survey.answered(from, pong);
      }
    } else if (message instanceof Apply apply) {
      if (role instanceof MemberRole && !state.generation.includes(from)) {
        state.applicants.add(from, apply, state.now);
      }
      answer(from, List.of());
    } else if (message instanceof News news && news.known() > state.generation.number()) {
      state.store.restartLeaseCount();
      adopt(news.generation());
    }
  }

  /** Nothing listens at that process's address, or another process does. */
  void gone(Contact peer) {
    state.forget(peer);
    state.applicants.remove(peer);
    if (role != null) {
      role.gone(peer);
    }
  }

  /** That process is there, but has another key, other settings or another release. */
  void rejectedBy(Contact peer, JoinWaitReason why) {
    if (role != null && role.survey != null) {
      role.survey.rejectedBy(peer, why);
    }
  }

  void linked(long generation) {
    if (role instanceof MemberRole member && generation == state.generation.number()) {
      member.linked();
    }
  }

  /** That generation is down here. */
  void ended(long generation, @Nullable Contact culprit) {
    if (role instanceof MemberRole member && generation == state.generation.number()) {
      member.ended(culprit);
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

  /** What connections must prove. Until the record has one, no other process knows it. */
  Secret secret() {
    return state.secret;
  }

  /** Why this process does not work in the newest generation; null if it does. */
  @Nullable JoinWaitReason waitReason() {
    JoinWaitReason own = role == null ? JoinWaitReason.STARTING : role.waitReason();
    return own == null || storeProblem() == null ? own : storeProblem();
  }

  @Nullable JoinWaitReason storeProblem() {
    return state.store.problem();
  }

  private void answer(Contact asker, List<Contact> askedAbout) {
    List<Long> hears =
        Stream.concat(state.generation.members().stream().limit(1), askedAbout.stream())
            .filter(state::hears)
            .map(Contact::id)
            .toList();
    state.send(asker, new Pong(state.generation.number(), state.seniority, hears));
  }

  private void followStore() {
    RosterRecord stored = state.store.record();
    if (stored == null) {
      if (role == null && state.store.hasAnswered()) {
        role = new JoinerRole(state);
      }
    } else {
      // Another secret means that the record was made anew, and then it counts, whatever its
      // number.
      boolean anew = stored.secret() != null && !stored.secret().equals(state.secret);
      state.secret = Objects.requireNonNullElse(stored.secret(), state.secret);
      if (role == null
          || (anew && !state.storeIsUpToDate())
          || stored.generation().number() > state.generation.number()) {
        adopt(stored.generation());
      }
    }
  }

  private void adopt(Generation next) {
    Generation previous = state.generation;
    state.generation = next;
    if (next.includes(state.self)) {
      if (role instanceof MemberRole) {
        state.applicants.changed(previous, next, state.now);
      }
      state.seniority = new Seniority(next.number(), next.members().indexOf(state.self));
      state.lastMembers = next.members();
      role = new MemberRole(state);
    } else {
      role = new JoinerRole(state);
    }
    effects.adopt(next);
  }
}
