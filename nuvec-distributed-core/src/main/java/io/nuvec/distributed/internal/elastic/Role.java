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
  private String leadersTrouble = "";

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

  /** Whether this process neither asks nor answers for now. */
  boolean staysAway() {
    return false;
  }

  final void answered(Contact by, Message.Pong pong) {
    if (generation.size() > 0 && by.equals(generation.leader())) {
      leadersTrouble = pong.storeTrouble();
    }
    if (survey != null) {
      survey.answered(by, pong);
    }
  }

  /** Whether it falls to the other members to change the group. */
  final boolean leaderCannotWrite() {
    return state.store.leaseHasRunOut() || leaderHasTrouble();
  }

  /** The leader's trouble with the store, if it has told of any, is the real reason to wait. */
  final JoinWaitReason leadersTroubleOr(JoinWaitReason usual) {
    return leaderHasTrouble()
        ? JoinWaitReason.leaderCannotWrite(generation.leader(), leadersTrouble)
        : usual;
  }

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
   * A claim that the store has lost is made again. One that was dropped is not, or two processes
   * that take each other for gone would drop each other's for ever.
   */
  final boolean hasClaim() {
    RosterRecord record = state.record();
    claimed =
        record.claimants().contains(state.self) || (claimed && record.dropsClaims(rules.maxSize()));
    return claimed;
  }

  private boolean leaderHasTrouble() {
    return !leadersTrouble.isEmpty() && state.hears(generation.leader());
  }
}
