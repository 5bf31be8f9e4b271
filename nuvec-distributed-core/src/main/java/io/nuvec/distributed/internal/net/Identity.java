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
import org.jspecify.annotations.Nullable;

/** Who this rank is, and whom it accepts as a peer. */
public final class Identity {
  private static final String KEY = "nuvec.distributed.key";

  private final int rank;
  private final int size;
  private final Duration timeout;
  private final byte @Nullable [] presharedKey;
  private final Map<String, String> terms;
  private final int newestVersion;

  /** Present in an elastic group, where the session and not the rank tells whom a dial is for. */
  private final OptionalLong process;

  /** {@code backendTerms} is whatever else must be the same on all ranks, by its name in errors. */
  public Identity(
      GroupSettings settings, Layout layout, String backend, Map<String, String> backendTerms) {
    rank = layout.rank();
    terms = new LinkedHashMap<>();
    newestVersion = WireVersion.NEWEST;
    process = OptionalLong.empty();
    size = layout.size();
    timeout = settings.timeout();
    Secret key = settings.key();
    presharedKey = key == null ? null : PresharedKeys.of(key);
    terms.put(KEY, key == null ? "not set" : "set");
    terms.put("the backend", backend);
    terms.put("the number of ranks", Integer.toString(size));
    terms.put("nuvec.distributed.group-id", "'" + settings.groupId() + "'");
    terms.put(
        "what nuvec.distributed.encrypt covers",
        settings.encryption().name().toLowerCase(Locale.ROOT));
    terms.putAll(backendTerms);
  }

  private Identity(Identity original, int rank, int newestVersion, OptionalLong process) {
    this.rank = rank;
    this.process = process;
    size = original.size;
    timeout = original.timeout;
    presharedKey = original.presharedKey;
    terms = original.terms;
    this.newestVersion = newestVersion;
  }

  /** The same, as a release would give it whose newest wire version is that one. */
  public Identity speakingUpTo(int version) {
    return new Identity(this, rank, version, process);
  }

  /**
   * A process of an elastic group. Members learn of a generation one after the other, so its
   * listener answers as whichever rank is asked for.
   */
  public static Identity ofElasticMember(
      GroupSettings settings, Layout layout, Map<String, String> terms, long process) {
    Identity fixed = new Identity(settings, layout, "an elastic ring", terms);
    return new Identity(fixed, 0, WireVersion.NEWEST, OptionalLong.of(process));
  }

  /** The same process of an elastic group, dialling as that rank. */
  public Identity asRank(int newRank) {
    return new Identity(this, newRank, newestVersion, process);
  }

  public int rank() {
    return rank;
  }

  public int newestVersion() {
    return newestVersion;
  }

  public boolean isElastic() {
    return process.isPresent();
  }

  boolean hasKey() {
    return presharedKey != null;
  }

  Greeting greet(int peer, Purpose purpose) {
    return new Greeting(oldestVersion(), newestVersion, rank, peer, purpose, timeout, terms);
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

  /** Why the sender of this greeting cannot be in a group with this rank, or null if it can. */
  @Nullable String objectionTo(Greeting theirs) {
    if (theirs.oldestVersion() > newestVersion || theirs.newestVersion() < oldestVersion()) {
      return "rank %d speaks wire version %d, but rank %d speaks %d to %d. Run the same release on both."
          .formatted(
              rank, newestVersion, theirs.from(), theirs.oldestVersion(), theirs.newestVersion());
    }
    for (Map.Entry<String, String> term : terms.entrySet()) {
      String their = theirs.terms().getOrDefault(term.getKey(), "unknown");
      if (!their.equals(term.getValue()) && process.isPresent()) {
        return "%s is %s here, but %s there. Make it the same on every member."
            .formatted(term.getKey(), term.getValue(), UserText.oneLine(their));
      } else if (!their.equals(term.getValue())) {
        return "%s is %s on rank %d, but %s on rank %d. Make it the same on every rank. If it is, another group answers at that address."
            .formatted(
                term.getKey(), term.getValue(), rank, UserText.oneLine(their), theirs.from());
      }
    }
    if (process.isEmpty()
        && (theirs.to() != rank || theirs.from() == rank || theirs.from() >= size)) {
      return wrongRank(
          "rank %d looked for rank %d, but found rank %d at that address"
              .formatted(theirs.from(), theirs.to(), rank));
    }
    return null;
  }

  /** As {@link #objectionTo}, for the answer to a dial that was meant for that peer. */
  @Nullable String objectionToAnswer(Greeting answer, int peer, HostPort dialled) {
    return answer.from() == peer
        ? objectionTo(answer)
        : wrongRank(
            "rank %d looked for rank %d at %s, but found rank %d"
                .formatted(rank, peer, dialled, answer.from()));
  }

  String wrongKey(int peer) {
    String pair =
        process.isPresent() ? "the two processes" : "rank %d and rank %d".formatted(rank, peer);
    return "%s do not have the same key. Set %s (NUVEC_DISTRIBUTED_KEY) to one value on every rank."
        .formatted(pair, KEY);
  }

  private static String wrongRank(String what) {
    return what
        + ". Give every process a rank of its own, and all the same list of hosts. If they have,"
        + " another group answers there.";
  }

  private int oldestVersion() {
    return process.isPresent() ? WireVersion.FIRST + 1 : WireVersion.FIRST;
  }
}
