package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.link.TcpLink;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.Dialer;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.util.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether the right neighbour is an MLX process, without harm to one that is.
 *
 * <p>MLX expects silent connections, one to each of its addresses, and stops listening once it has
 * them. So a further dial that is refused while they stay open means MLX. A rank of this library
 * refuses a dial only between attempts, and has then closed them too. A dial that is accepted and
 * then closed proves nothing, as that is what a proxy does while the rank behind it is away.
 *
 * <p>One thread at a time may use it, but any may close it.
 */
final class MlxProbe implements Closeable {
  /** Short, since a host that has just come back answers a new dial sooner than a repeated one. */
  private static final Duration CONNECT_LIMIT = Duration.ofSeconds(2);

  /** Time for the end of the silent connections to arrive, if the neighbour has just died. */
  private static final long SETTLE_MILLIS = 100;

  private final GroupSettings settings;
  private final RingLayout layout;
  private final Identity self;
  private final List<TcpLink> silent = new ArrayList<>();
  private @Nullable HostPort reached;
  private boolean doubtful;
  private boolean hungUp;
  private boolean refusedBefore;
  private boolean closed;

  MlxProbe(RingRendezvous ring) {
    settings = ring.settings();
    layout = ring.layout();
    self = ring.self();
  }

  /** MLX listens on one address at a time, so those already connected are kept while they last. */
  void connect() throws IOException {
    dropIfBroken();
    while (!isComplete()) {
      HostPort address = nextAddress();
      add(Dialer.connect(address, self, Deadline.after(CONNECT_LIMIT)), address.port());
    }
  }

  /** The address that {@link #connect} dials next, and so the one at which it failed. */
  synchronized HostPort nextAddress() {
    return layout.hosts().get(layout.right()).get(silent.size());
  }

  /** Where the further dial goes: a name's other addresses say nothing of what took the first. */
  synchronized HostPort addressToGreet() {
    return reached == null || doubtful || hungUp
        ? layout.hosts().get(layout.right()).get(0)
        : reached;
  }

  /** The settings say MLX's wire, whatever the neighbour is. */
  boolean isNeedless() {
    return settings.wire() == GroupSettings.WireChoice.MLX;
  }

  /** The further dial was answered by a rank of this library. */
  void answered() {
    doubtful = false;
    refusedBefore = false;
  }

  /** It got no proper answer. The host may have vanished, which leaves connections looking open. */
  void unanswered() {
    doubtful = true;
  }

  /** It was accepted and then closed. The neighbour may be at another address of its name. */
  void hungUp() {
    hungUp = true;
  }

  /** It was refused. Returns whether that settles that the neighbour is MLX. */
  boolean refused() throws InterruptedException {
    if (doubtful) {
      drop();
    } else if (refusedBefore) {
      return holds();
    } else {
      refusedBefore = true;
      Thread.sleep(SETTLE_MILLIS);
    }
    return false;
  }

  /** Whether the silent connections are open, or were ended by an MLX rank that had sent data. */
  synchronized boolean holds() {
    boolean open = true;
    boolean spoke = false;
    for (TcpLink link : silent) {
      open &= link.readAhead() == null;
      spoke |= link.hasUnread();
    }
    return isComplete() && (open || spoke);
  }

  /** One that cannot be honoured on MLX's wire, or null if the ring may have an MLX rank. */
  static @Nullable String settingThatExcludesMlx(GroupSettings settings) {
    if (settings.key() != null) {
      return "key";
    } else if (settings.encryption() == GroupSettings.Encryption.ALL) {
      return "encrypt=true";
    } else if (!settings.groupId().isEmpty()) {
      return "group-id";
    }
    return settings.wire() == GroupSettings.WireChoice.NUVEC ? "wire=nuvec" : null;
  }

  /** Throws if a setting cannot be honoured on MLX's wire. */
  void requireMlxIsAllowed() {
    String setting = settingThatExcludesMlx(settings);
    if (setting != null) {
      throw new DistributedConfigurationException(
          ("rank %d has nuvec.distributed.%s, but the ring has a rank that speaks only MLX's wire,"
                  + " which cannot honour that. Remove the setting, or replace the MLX ranks.")
              .formatted(layout.rank(), setting));
    }
  }

  /** The ring's links, once the left neighbour has made its silent connections too. */
  synchronized @Nullable Wiring takeLinks(Acceptor acceptor) {
    List<Link> left = new ArrayList<>();
    if (!acceptor.takeUngreeted(
        (channel, read) -> left.add(TcpLink.bare(channel, read, settings.timeout())))) {
      return null;
    }
    // As MLX does: this is how a left neighbour that has yet to ask learns the verdict.
    acceptor.close();
    Map<Integer, List<Link>> links = new TreeMap<>(Map.of(layout.left(), left));
    links.computeIfAbsent(layout.right(), peer -> new ArrayList<>()).addAll(silent);
    silent.clear();
    return new Wiring(
        Wiring.Wire.MLX, layout.rank(), layout.size(), links, false, layout.addressesPerRank());
  }

  synchronized void drop() {
    silent.forEach(TcpLink::close);
    silent.clear();
    reached = null;
    answered();
  }

  @Override
  public synchronized void close() {
    closed = true;
    drop();
  }

  private synchronized void dropIfBroken() {
    if (!holds() && silent.stream().anyMatch(link -> link.readAhead() != null)) {
      drop();
    }
  }

  private synchronized boolean isComplete() {
    return silent.size() == layout.addressesPerRank();
  }

  private synchronized void add(SocketChannel channel, int port) throws IOException {
    if (closed) {
      channel.close();
      throw new ClosedChannelException();
    }
    if (silent.isEmpty()) {
      reached = new HostPort(channel.socket().getInetAddress().getHostAddress(), port);
    }
    silent.add(TcpLink.bare(channel, new byte[0], settings.timeout()));
  }
}
