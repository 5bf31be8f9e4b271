package io.nuvec.distributed.internal.elastic;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a process does during one generation: it is either in it or outside it. */
abstract sealed class Role permits MemberRole, JoinerRole {
  final ParticipantState state;
  final Rules rules;
  final Generation generation;
  @Nullable Survey survey;
  private boolean claimed;

  Role(ParticipantState state) {
    this.state = state;
    rules = state.rules;
    generation = state.generation;
  }

  /** Does whatever is due. */
  abstract void advance();

  /** How often to read the store. */
  abstract long pollInterval();

  /** Null while this process works in the generation. */
  abstract @Nullable JoinWaitReason waitReason();

  abstract void pinged(Contact by, Message.Ping ping);

  void gone(Contact peer) {
    if (survey != null) {
      survey.gone(peer);
    }
  }

  /** Records whom this process reaches, unless a claim has named it in this generation. */
  final void claim(Survey findings) {
    RosterRecord record = state.record();
    if (!hasClaim()) {
      List<Contact> claim =
          Stream.concat(Stream.of(state.self), findings.connected().stream()).distinct().toList();
      state.store.write(record.withClaim(claim, findings.gone(), rules.maxSize()), state.now);
    }
  }

  /**
   * Stays true, or two processes that take each other for gone would drop each other's claim for
   * ever.
   */
  final boolean hasClaim() {
    claimed = claimed || state.record().claimants().contains(state.self);
    return claimed;
  }
}
