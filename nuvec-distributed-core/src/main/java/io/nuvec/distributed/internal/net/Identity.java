package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.Layout;
import io.nuvec.distributed.internal.config.Secret;
import io.nuvec.distributed.internal.config.UserText;
import io.nuvec.distributed.internal.util.Encoder;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Who this rank is, and whom it accepts as a peer. */
public final class Identity {
  private static final String KEY = "nuvec.distributed.key";
  private static final String SIZE = "the number of ranks";
  private static final String GROUP_ID = "nuvec.distributed.group-id";

  private final int rank;
  private final int size;
  private final Duration timeout;
  private final byte @Nullable [] presharedKey;
  private final Map<String, String> terms;

  /** Present in an elastic group, where the session and not the rank tells whom a dial is for. */
  private final OptionalLong process;

  /** {@code backendTerms} is whatever else must be the same on all ranks, by its name in errors. */
  public Identity(
      GroupSettings settings, Layout layout, String backend, Map<String, String> backendTerms) {
    rank = layout.rank();
    terms = new LinkedHashMap<>();

    process = OptionalLong.empty();
    size = layout.size();
    timeout = settings.timeout();
    Secret key = settings.key();
    presharedKey = key == null ? null : PresharedKeys.of(key);
    terms.put(KEY, key == null ? "not set" : "set");
    terms.put("the backend", backend);
    terms.put(SIZE, Integer.toString(size));
    terms.put(GROUP_ID, "'" + settings.groupId() + "'");
    terms.put(
        "what nuvec.distributed.encrypt covers",
        settings.encryption().name().toLowerCase(Locale.ROOT));
    terms.putAll(backendTerms);
  }

  private Identity(Identity original, int rank, OptionalLong process) {
    this.rank = rank;
    this.process = process;
    size = original.size;
    timeout = original.timeout;
    presharedKey = original.presharedKey;
    terms = original.terms;
  }

  /**
   * A process of an elastic group. Members learn of a generation one after the other, so its
   * acceptor answers as whichever rank is asked for.
   */
  public static Identity ofElasticMember(
      GroupSettings settings, Layout layout, Map<String, String> terms, long process) {
    Identity fixed = new Identity(settings, layout, "an elastic ring", terms);
    return new Identity(fixed, 0, OptionalLong.of(process));
  }

  /** The same process of an elastic group, dialling as that rank. */
  public Identity asRank(int newRank) {
    return new Identity(this, newRank, process);
  }

  public int rank() {
    return rank;
  }

  public int size() {
    return size;
  }

  public boolean isElastic() {
    return process.isPresent();
  }

  boolean hasKey() {
    return presharedKey != null;
  }

  Greeting greet(int peer, Purpose purpose) {
    return new Greeting(WireVersion.CURRENT, rank, peer, purpose, timeout, terms);
  }

  Greeting answer(Greeting theirs) {
    Purpose asked = theirs.purpose();
    if (process.isEmpty()) {
      return greet(theirs.from(), asked);
    }
    Purpose answered =
        asked.role() == Purpose.Role.MEMBERSHIP ? Purpose.answerOf(process.getAsLong()) : asked;
    return asRank(theirs.to()).greet(theirs.from(), answered);
  }

  /** A handshake that succeeds only if both ends saw these same two greetings. */
  NoiseHandshake handshake(boolean dialler, byte[] diallersGreeting, byte[] answer) {
    byte[] prologue = new Encoder().bytes(diallersGreeting).bytes(answer).toBytes();
    return new NoiseHandshake(dialler, Objects.requireNonNull(presharedKey), prologue);
  }

  /** Throws if the sender of this greeting cannot be in a group with this rank. */
  void check(Greeting theirs) throws Refusal {
    if (theirs.version() != WireVersion.CURRENT) {
      throw otherVersion(theirs);
    }
    for (Map.Entry<String, String> term : terms.entrySet()) {
      String their = theirs.terms().getOrDefault(term.getKey(), "unknown");
      if (!their.equals(term.getValue())) {
        throw otherTerm(theirs, term, UserText.oneLine(their));
      }
    }
    if (!isElastic() && (theirs.to() != rank || theirs.from() == rank || theirs.from() >= size)) {
      throw wrongRank(
          theirs,
          "rank %d looked for rank %d, but found rank %d at that address"
              .formatted(theirs.from(), theirs.to(), rank));
    }
  }

  /** As {@link #check}, for the answer to a dial that was meant for that peer. */
  void checkAnswer(Greeting answer, int peer, HostPort dialled) throws Refusal {
    if (answer.from() != peer) {
      throw wrongRank(
          answer,
          "rank %d looked for rank %d at %s, but found rank %d"
              .formatted(rank, peer, dialled, answer.from()));
    }
    check(answer);
  }

  /** Whether a rank of this very group greets, and runs a release with another wire. */
  boolean isOwnRankOfAnotherVersion(Greeting theirs) {
    return theirs.version() != WireVersion.CURRENT
        && !isElastic()
        && theirs.to() == rank
        && Stream.of(SIZE, GROUP_ID)
            .allMatch(name -> Objects.equals(terms.get(name), theirs.terms().get(name)));
  }

  Refusal wrongKey(Greeting theirs) {
    String pair =
        isElastic() ? "the two processes" : "rank %d and rank %d".formatted(rank, theirs.from());
    return new Refusal(
        theirs,
        "%s do not have the same key. Set %s (NUVEC_DISTRIBUTED_KEY) to one value on every rank."
            .formatted(pair, KEY));
  }

  private Refusal otherVersion(Greeting theirs) {
    return new Refusal(
        theirs,
        "%s speaks %s, but %s speaks %s. Stop the processes of the older release, and run the same release on all."
            .formatted(
                isElastic() ? "this process" : "rank " + rank,
                    WireVersion.describe(WireVersion.CURRENT),
                isElastic() ? "that one" : "rank " + theirs.from(),
                    WireVersion.describe(theirs.version())));
  }

  private Refusal otherTerm(Greeting theirs, Map.Entry<String, String> own, String their) {
    return new Refusal(
        theirs,
        isElastic()
            ? "%s is %s here, but %s there. Make it the same on every member."
                .formatted(own.getKey(), own.getValue(), their)
            : "%s is %s on rank %d, but %s on rank %d. Make it the same on every rank. If it is, another group answers at that address."
                .formatted(own.getKey(), own.getValue(), rank, their, theirs.from()));
  }

  private static Refusal wrongRank(Greeting theirs, String what) {
    return new Refusal(
        theirs,
        what
            + ". Give every process a rank of its own, and all the same list of hosts. If they have,"
            + " another group answers there.");
  }
}
