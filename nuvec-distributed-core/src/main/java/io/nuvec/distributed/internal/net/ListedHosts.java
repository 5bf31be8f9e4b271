package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.RingLayout;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The addresses that a rank with a list of hosts and no key admits. Names are resolved anew, since
 * hosts move, and on other threads, since a name server can take long.
 */
final class ListedHosts {
  /** An answer of the name server counts for connections that arrive this soon after it. */
  private static final long FRESH_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final RingLayout layout;
  private final Function<String, List<InetAddress>> nameServer;
  private final Map<String, Name> names = new ConcurrentHashMap<>();

  ListedHosts(RingLayout layout) {
    this(layout, ListedHosts::resolve);
  }

  ListedHosts(RingLayout layout, Function<String, List<InetAddress>> nameServer) {
    this.layout = layout;
    this.nameServer = nameServer;
  }

  /** The best first. */
  enum Verdict {
    LISTED,
    /** Names are being resolved. */
    PENDING,
    /** No name gives the address now. */
    UNLISTED_FOR_NOW,
    /** The list has no names, so this cannot change. */
    UNLISTED
  }

  /**
   * Never blocks.
   *
   * @param likelyRank whose entries are tried first, which usually spares resolving all others
   * @param since the {@link System#nanoTime} at which this question was first asked
   * @param onAnswer runs when a pending verdict is worth asking for again
   */
  Verdict verdictOn(InetAddress address, int likelyRank, long since, Runnable onAnswer) {
    if (ThisHost.has(address)) {
      return Verdict.LISTED;
    }
    if (likelyRank < layout.size()) {
      Verdict likely = among(layout.hosts().get(likelyRank), address, since, onAnswer);
      if (likely == Verdict.LISTED || likely == Verdict.PENDING) {
        return likely;
      }
    }
    return among(layout.hosts().stream().flatMap(List::stream).toList(), address, since, onAnswer);
  }

  /** Those of this rank's listed addresses that it can dial from. It may ask a name server. */
  List<InetAddress> ownAddresses() {
    List<InetAddress> own = new ArrayList<>();
    for (HostPort entry : layout.hosts().get(layout.rank())) {
      resolve(entry.host()).stream()
          .filter(address -> !address.isLoopbackAddress() && ThisHost.has(address))
          .forEach(own::add);
    }
    return own;
  }

  private Verdict among(
      List<HostPort> entries, InetAddress address, long since, Runnable onAnswer) {
    Verdict best = Verdict.UNLISTED;
    for (HostPort entry : entries) {
      Verdict verdict =
          Addresses.isLiteral(entry.host())
              ? (resolve(entry.host()).contains(address) ? Verdict.LISTED : Verdict.UNLISTED)
              : names.computeIfAbsent(entry.host(), Name::new).verdictOn(address, since, onAnswer);
      if (verdict == Verdict.LISTED) {
        return verdict;
      }
      best = verdict.compareTo(best) < 0 ? verdict : best;
    }
    return best;
  }

  private static List<InetAddress> resolve(String host) {
    try {
      return List.of(InetAddress.getAllByName(host));
    } catch (UnknownHostException e) {
      return List.of();
    }
  }

  /** At most one look-up of a name is under way, however many connections wait for it. */
  private final class Name {
    private final String host;
    private @Nullable List<InetAddress> addresses;
    private long answeredAt;
    private boolean resolving;

    Name(String host) {
      this.host = host;
    }

    synchronized Verdict verdictOn(InetAddress address, long since, Runnable onAnswer) {
      if (addresses != null && since - answeredAt < FRESH_NANOS) {
        return addresses.contains(address) ? Verdict.LISTED : Verdict.UNLISTED_FOR_NOW;
      }
      if (!resolving) {
        Dialer.POOL.execute(() -> lookUp(onAnswer));
        resolving = true;
      }
      return Verdict.PENDING;
    }

    private void lookUp(Runnable onAnswer) {
      List<InetAddress> found = List.of();
      try {
        found = nameServer.apply(host);
      } finally {
        record(found);
        onAnswer.run();
      }
    }

    private synchronized void record(List<InetAddress> found) {
      addresses = found;
      answeredAt = System.nanoTime();
      resolving = false;
    }
  }
}
