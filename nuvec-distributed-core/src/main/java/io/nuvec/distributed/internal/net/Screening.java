package io.nuvec.distributed.internal.net;

import java.net.InetAddress;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Whether the list of hosts admits one accepted connection. It never blocks. */
final class Screening {
  /** For the name server. The dialler waits twice as long, and so hears why it is refused. */
  private static final long PATIENCE_NANOS = Dialer.HANDSHAKE_LIMIT.toNanos() / 2;

  /** A refusal stands this long, so that strangers who stay connected cost little. */
  private static final long REFUSAL_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final @Nullable ListedHosts hosts;
  private final InetAddress address;
  private final Runnable onAnswer;
  private ListedHosts.Verdict verdict;
  private long askedAt;

  /** With no list, everybody passes. {@code onAnswer} runs when it is worth asking again. */
  Screening(@Nullable ListedHosts hosts, InetAddress address, Runnable onAnswer) {
    this.hosts = hosts;
    this.address = address;
    this.onAnswer = onAnswer;
    verdict = hosts == null ? ListedHosts.Verdict.LISTED : ListedHosts.Verdict.UNLISTED_FOR_NOW;
    askedAt = System.nanoTime() - REFUSAL_NANOS;
  }

  /**
   * Goes on with the question, or asks it anew after a refusal. False if the last verdict stands.
   */
  boolean ask(int likelyRank) {
    long now = System.nanoTime();
    if (hosts == null || hasPassed() || (!isPending() && now - askedAt < REFUSAL_NANOS)) {
      return false;
    }
    if (!isPending()) {
      askedAt = now;
    }
    verdict = hosts.verdictOn(address, likelyRank, askedAt, onAnswer);
    if (isPending() && now - askedAt > PATIENCE_NANOS) {
      verdict = ListedHosts.Verdict.UNLISTED_FOR_NOW;
    }
    return true;
  }

  boolean hasPassed() {
    return verdict == ListedHosts.Verdict.LISTED;
  }

  boolean isPending() {
    return verdict == ListedHosts.Verdict.PENDING;
  }

  /** After {@link #ask}: why the connection is not admitted, if that is known. */
  @Nullable Unlisted refusal() {
    return hasPassed() || isPending()
        ? null
        : new Unlisted(LocalAddress.literal(address), verdict == ListedHosts.Verdict.UNLISTED);
  }
}
