package io.nuvec.distributed.internal.elastic;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a process does during one generation: it is either in it or outside it. */
abstract sealed class Role permits Incumbent, Candidate {
  final Context context;
  final Rules rules;
  final Generation generation;
  @Nullable Survey survey;
  private boolean claimed;

  Role(Context context) {
    this.context = context;
    rules = context.rules;
    generation = context.generation;
  }

  /** Does whatever is due. */
  abstract void advance();

  /** How often to read the store. */
  abstract long pollInterval();

  /** Null while this process works in the generation. */
  abstract @Nullable Hindrance hindrance();

  abstract void pinged(Peer by, Message.Ping ping);

  void gone(Peer peer) {
    if (survey != null) {
      survey.gone(peer);
    }
  }

  /** Records whom this process reaches, unless a claim has named it in this generation. */
  final void claim(Survey findings) {
    RosterRecord record = context.record();
    if (!hasClaim()) {
      List<Peer> claim =
          Stream.concat(Stream.of(context.self), findings.connected().stream()).distinct().toList();
      context.store.write(record.withClaim(claim, findings.gone(), rules.maxSize()), context.now);
    }
  }

  /** Stays true, so that two who take each other for gone do not write for ever. */
  final boolean hasClaim() {
    claimed = claimed || context.record().claimants().contains(context.self);
    return claimed;
  }
}
