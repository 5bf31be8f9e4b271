package io.nuvec.distributed.internal.elastic;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What keeps a process from working in a generation.
 *
 * @param description a clause for people, with the way out where there is one
 */
record Hindrance(Kind kind, String description) {
  private static final int MOST_NAMED = 3;

  static Hindrance of(Context context, @Nullable Role role) {
    String storeProblem = context.store.problem();
    if (storeProblem != null) {
      return new Hindrance(Kind.STORE, storeProblem);
    }
    if (role instanceof Candidate candidate) {
      return ofCandidate(context, candidate);
    }
    if (role == null) {
      return waiting("the store has not answered yet");
    }
    return context.generation.size() < context.rules.minSize()
        ? tooFew(context.rules)
        : waiting("the members of generation " + context.generation.number() + " are regrouping");
  }

  private static Hindrance ofCandidate(Context context, Candidate candidate) {
    String rejection = candidate.rejection();
    List<Peer> unreached = candidate.unreached();
    if (rejection != null) {
      return new Hindrance(Kind.REJECTED, rejection);
    } else if (candidate.isSpare()) {
      return new Hindrance(
          Kind.SPARE,
          "this process is a spare: the group is full, at its nuvec.distributed.elastic.max-size of "
              + context.rules.maxSize());
    } else if (candidate.isFounding() && context.rules.minSize() > 1) {
      return tooFew(context.rules);
    } else if (candidate.isFounding() || unreached.isEmpty()) {
      return waiting("newcomers are being collected");
    }
    return waiting(
        ("no answer comes from %s of the %s members that the store lists: %s. If they run, check"
                + " that they and %s can dial each other (nuvec.distributed.ring.advertise). If"
                + " they are gone, the group starts afresh when their lease has run out")
            .formatted(
                unreached.size(),
                context.generation.size(),
                unreached.subList(0, Math.min(MOST_NAMED, unreached.size())),
                context.self.address()));
  }

  private static Hindrance tooFew(Rules rules) {
    return waiting(
        "the group has fewer members than its nuvec.distributed.elastic.min-size of %s. Start more"
            .formatted(rules.minSize()));
  }

  private static Hindrance waiting(String description) {
    return new Hindrance(Kind.WAITING, description);
  }

  enum Kind {
    WAITING,
    SPARE,
    /** The store fails, or its record cannot be read. */
    STORE,
    /** A member has another key or other settings. */
    REJECTED
  }
}
