package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.internal.elastic.Message.Apply;
import io.nuvec.distributed.internal.elastic.Message.News;
import io.nuvec.distributed.internal.elastic.Message.Ping;
import io.nuvec.distributed.internal.elastic.Message.Pong;
import java.util.LinkedHashSet;
import java.util.List;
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

  private final Context context;
  private final Effects effects;

  /** Null until the store has first answered. */
  private @Nullable Role role;

  private boolean leaving;

  Participant(Peer self, Rules rules, Effects effects, RandomGenerator random, long now) {
    this.effects = effects;
    context = new Context(self, rules, effects, random);
    context.now = now;
  }

  /** Sets the time, in milliseconds on any clock that never goes back. */
  void at(long now) {
    if (role != null && now - context.now > Math.max(4 * TICK, context.rules.patience() / 2)) {
      // This process was stopped itself, so the others' silence proves nothing.
      role.survey = null;
    }
    context.now = now;
  }

  /** Does whatever is due. */
  void advance() {
    context.forgetSilent();
    if (leaving) {
      if (!hasLeft()) {
        context.store.write(context.record().withLeaver(context.self), context.now);
      }
    } else if (role != null) {
      role.advance();
    }
    context.store.poll(context.now, role == null ? 0 : role.pollInterval());
  }

  void received(Peer from, Message message) {
    if (role == null || leaving) {
      return;
    }
    if (message.known() < context.generation.number()) {
      context.send(from, new News(context.generation));
    }
    if (message instanceof Ping ping) {
      role.pinged(from, ping);
      ping.alsoPing().stream()
          .filter(peer -> !context.hears(peer))
          .forEach(peer -> context.ping(peer, false, List.of()));
      answer(from, ping.alsoPing());
    } else if (message instanceof Pong pong) {
      context.heard(from);
      if (role.survey != null) {
        role.survey.answered(from, pong);
      }
    } else if (message instanceof Apply apply) {
      if (role instanceof Incumbent && !context.generation.includes(from)) {
        context.applicants.add(from, apply, context.now);
      }
      answer(from, List.of());
    } else if (message instanceof News news && news.known() > context.generation.number()) {
      context.store.restartLeaseCount();
      adopt(news.generation());
    }
  }

  /** Nothing listens at that process's address, or another process does. */
  void gone(Peer peer) {
    context.forget(peer);
    context.applicants.remove(peer);
    if (role != null) {
      role.gone(peer);
    }
  }

  /** That process is there, but has another key or other settings. */
  void rejectedBy(Peer peer, String why) {
    if (role != null && role.survey != null) {
      role.survey.rejectedBy(peer, why);
    }
  }

  void linked(long generation) {
    if (role instanceof Incumbent incumbent && generation == context.generation.number()) {
      incumbent.linked();
    }
  }

  /** That generation is down here. */
  void ended(long generation, @Nullable Peer culprit) {
    if (role instanceof Incumbent incumbent && generation == context.generation.number()) {
      incumbent.ended(culprit);
    }
  }

  /** The answer to {@link Effects#read}, with version 0 and null if there is no record. */
  void storeRead(long request, long version, @Nullable RosterRecord record) {
    context.store.read(request, version, record, context.now);
    followStore();
  }

  /** The answer to {@link Effects#write}. */
  void storeWritten(long request, boolean accepted) {
    Generation before = context.generation;
    context.store.written(request, accepted, context.now);
    followStore();
    if (!context.generation.equals(before)) {
      Set<Peer> concerned = new LinkedHashSet<>(context.generation.members());
      concerned.addAll(before.members());
      concerned.forEach(peer -> context.send(peer, new News(context.generation)));
    }
  }

  void storeFailed(long request, Hindrance why) {
    context.store.failed(request, why, context.now);
  }

  /** From now on it only notes in the record that it has left, so that none wait for its lease. */
  void leave() {
    leaving = true;
  }

  boolean hasLeft() {
    return leaving && !context.remainingMembers().contains(context.self);
  }

  /** What the others must show. Null until the store has first answered. */
  @Nullable String token() {
    return role == null ? null : context.token;
  }

  /** Why this process does not work in the newest generation; null if it does. */
  @Nullable Hindrance hindrance() {
    Hindrance own = role == null ? Hindrance.STARTING : role.hindrance();
    return own == null || storeProblem() == null ? own : storeProblem();
  }

  @Nullable Hindrance storeProblem() {
    return context.store.problem();
  }

  private void answer(Peer asker, List<Peer> askedAbout) {
    List<Long> hears =
        Stream.concat(context.generation.members().stream().limit(1), askedAbout.stream())
            .filter(context::hears)
            .map(Peer::id)
            .toList();
    context.send(asker, new Pong(context.generation.number(), context.seniority, hears));
  }

  private void followStore() {
    RosterRecord stored = context.store.record();
    if (stored == null) {
      if (role == null && context.store.hasAnswered()) {
        role = new Candidate(context);
      }
    } else if (!stored.token().equals(context.token)
        || stored.generation().number() > context.generation.number()) {
      // Another token means that the record was made anew, and then it counts, whatever its number.
      context.token = stored.token();
      adopt(stored.generation());
    }
  }

  private void adopt(Generation next) {
    Generation previous = context.generation;
    context.generation = next;
    if (next.includes(context.self)) {
      if (role instanceof Incumbent) {
        context.applicants.changed(previous, next, context.now);
      }
      context.seniority = new Seniority(next.number(), next.members().indexOf(context.self));
      context.lastColleagues = next.members();
      role = new Incumbent(context);
    } else {
      role = new Candidate(context);
    }
    effects.adopt(next);
  }
}
