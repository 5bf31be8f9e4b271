package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.GroupSettings.Encryption;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.Layout;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.config.Secret;
import io.nuvec.distributed.internal.config.UserText;
import io.nuvec.distributed.internal.util.Encoder;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Who this rank is, and whom it accepts as a peer. */
public final class Identity {
  private static final String KEY = "nuvec.distributed.key";
  private static final String SIZE = "the number of ranks";
  private static final String GROUP_ID = "nuvec.distributed.group-id";

  /** Without a key, the handshake still hides the traffic from whoever only listens. */
  private static final byte[] NO_KEY = new byte[32];

  private final int rank;
  private final int size;
  private final Duration timeout;
  private final byte @Nullable [] presharedKey;
  private final Encryption encryption;
  private final Map<String, String> terms;
  private final @Nullable ListedHosts listedHosts;

  /** Present in an elastic group, where the session and not the rank tells whom a dial is for. */
  private final @Nullable ElasticMember member;

  /** {@code backendTerms} is whatever else must be the same on all ranks, by its name in errors. */
  public Identity(
      GroupSettings settings, Layout layout, String backend, Map<String, String> backendTerms) {
    rank = layout.rank();
    terms = new LinkedHashMap<>();
    member = null;
    size = layout.size();
    timeout = settings.timeout();
    encryption = settings.encryption();
    listedHosts =
        layout instanceof RingLayout ring && Access.goesByAddress(settings)
            ? new ListedHosts(ring)
            : null;
    Secret key = settings.key();
    presharedKey = key == null ? null : PresharedKeys.of(key);
    terms.put(KEY, key == null ? "not set" : "set");
    terms.put("the backend", backend);
    terms.put(SIZE, Integer.toString(size));
    terms.put(GROUP_ID, "'" + settings.groupId() + "'");
    terms.put(
        "what nuvec.distributed.encrypt covers",
        encryption.name().toLowerCase(Locale.ROOT).replace('_', ' '));
    terms.putAll(backendTerms);
  }

  private Identity(Identity original, int rank, @Nullable ElasticMember member) {
    this.rank = rank;
    this.member = member;
    size = original.size;
    timeout = original.timeout;
    presharedKey = original.presharedKey;
    encryption = original.encryption;
    listedHosts = original.listedHosts;
    terms = original.terms;
  }

  /**
   * A process of an elastic group. Members learn of a generation one after the other, so its
   * acceptor answers as whichever rank is asked for.
   *
   * @param accepted the few secrets of which a dialler must now prove one, besides the user's key.
   *     The acceptor's thread asks for each connection, so it must not block. A secret is not
   *     stretched, and so needs at least 128 random bits.
   */
  public static Identity ofElasticMember(
      GroupSettings settings,
      Layout layout,
      Map<String, String> terms,
      long process,
      Supplier<? extends Collection<Secret>> accepted) {
    Identity fixed = new Identity(settings, layout, "an elastic ring", terms);
    return new Identity(fixed, 0, new ElasticMember(process, accepted, null));
  }

  /**
   * The same process of an elastic group, whose dials prove that secret and ask the same of the
   * peer. See {@link Refusal#isOfAnotherSecret} and {@link Connection#secret}.
   */
  public Identity proving(Secret secret) {
    ElasticMember own = Objects.requireNonNull(member);
    return new Identity(this, rank, new ElasticMember(own.process(), own.accepted(), secret));
  }

  /** The same process of an elastic group, dialling as that rank. */
  public Identity asRank(int newRank) {
    return new Identity(this, newRank, member);
  }

  public int rank() {
    return rank;
  }

  public int size() {
    return size;
  }

  public boolean isElastic() {
    return member != null;
  }

  /** Null if a dialler's address does not matter. */
  @Nullable ListedHosts listedHosts() {
    return listedHosts;
  }

  /** In a ring, the rank that dials this one first. */
  int left() {
    return (rank + size - 1) % size;
  }

  Secret secretToProve() {
    return Objects.requireNonNull(Objects.requireNonNull(member).proving(), "no secret to prove");
  }

  Collection<Secret> acceptedSecrets() {
    return Objects.requireNonNull(member).accepted().get();
  }

  Greeting greet(int peer, Purpose purpose, long host) {
    return new Greeting(WireVersion.CURRENT, rank, peer, purpose, timeout, terms, host, null);
  }

  Greeting answer(Greeting theirs, long host) {
    Purpose asked = theirs.purpose();
    if (member == null) {
      return greet(theirs.from(), asked, host);
    }
    Purpose answered =
        asked.role() == Purpose.Role.MEMBERSHIP ? Purpose.answerOf(member.process()) : asked;
    return asRank(theirs.to()).greet(theirs.from(), answered, host);
  }

  /** A stranger is told nothing of the group's terms. */
  Greeting refuse(Greeting theirs, Unlisted why) {
    return new Greeting(
        WireVersion.CURRENT,
        rank,
        theirs.from(),
        theirs.purpose(),
        timeout,
        Map.of(),
        ThisHost.ELSEWHERE,
        why);
  }

  /**
   * The handshake that these greetings call for, if any. It succeeds only if both ends have the
   * same key and prologue.
   */
  @Nullable NoiseHandshake handshake(
      boolean dialler, Greeting own, Greeting theirs, byte[] prologue) {
    boolean needed =
        presharedKey != null
            || encryption == Encryption.ALL
            || (encryption == Encryption.BETWEEN_HOSTS && own.leavesHost(theirs));
    return needed
        ? new NoiseHandshake(dialler, Objects.requireNonNullElse(presharedKey, NO_KEY), prologue)
        : null;
  }

  /** Both greetings as they were sent, which a handshake or a proof then vouches for. */
  static byte[] prologue(byte[] diallersGreeting, byte[] answer) {
    return new Encoder().bytes(diallersGreeting).bytes(answer).toBytes();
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
          "rank %d looked for rank %d, but found rank %d at that address"
              .formatted(theirs.from(), theirs.to(), rank));
    }
  }

  /** As {@link #check}, for the answer to a dial that was meant for that peer. */
  void checkAnswer(Greeting answer, int peer, HostPort dialled)
      throws Refusal, NotYetListedException {
    Unlisted unlisted = answer.unlisted();
    if (unlisted != null && unlisted.lasting()) {
      throw new Refusal(
          Refusal.Kind.OTHER, unlisted.why(answer.from()) + ". " + Unlisted.DIALLERS_WAY_OUT + ".");
    } else if (unlisted != null) {
      throw new NotYetListedException(unlisted.why(answer.from()));
    }
    if (answer.from() != peer) {
      throw wrongRank(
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

  /** Without a key, only damage on the way can fail a handshake, and another try may succeed. */
  void failHandshake(Greeting theirs, IOException cause) throws IOException, Refusal {
    if (presharedKey == null) {
      throw cause;
    }
    throw wrongKey(theirs);
  }

  static Refusal wrongSecret() {
    return new Refusal(
        Refusal.Kind.SECRET,
        "the two processes have not read the same record. Give every member the same store.");
  }

  Refusal wrongKey(Greeting theirs) {
    String pair =
        isElastic() ? "the two processes" : "rank %d and rank %d".formatted(rank, theirs.from());
    return new Refusal(
        Refusal.Kind.OTHER,
        "%s do not have the same key. Set %s (NUVEC_DISTRIBUTED_KEY) to one value on every rank."
            .formatted(pair, KEY));
  }

  private Refusal otherVersion(Greeting theirs) {
    return new Refusal(
        Refusal.Kind.VERSION,
        "%s speaks %s, but %s speaks %s. Stop the processes of the older release, and run the same release on all."
            .formatted(
                isElastic() ? "this process" : "rank " + rank,
                    WireVersion.describe(WireVersion.CURRENT),
                isElastic() ? "that one" : "rank " + theirs.from(),
                    WireVersion.describe(theirs.version())));
  }

  private Refusal otherTerm(Greeting theirs, Map.Entry<String, String> own, String their) {
    return new Refusal(
        Refusal.Kind.OTHER,
        isElastic()
            ? "%s is %s here, but %s there. Make it the same on every member."
                .formatted(own.getKey(), own.getValue(), their)
            : "%s is %s on rank %d, but %s on rank %d. Make it the same on every rank. If it is, another group answers at that address."
                .formatted(own.getKey(), own.getValue(), rank, their, theirs.from()));
  }

  private static Refusal wrongRank(String what) {
    return new Refusal(
        Refusal.Kind.OTHER,
        what
            + ". Give every process a rank of its own, and all the same list of hosts. If they have,"
            + " another group answers there.");
  }

  private record ElasticMember(
      long process, Supplier<? extends Collection<Secret>> accepted, @Nullable Secret proving) {}
}
