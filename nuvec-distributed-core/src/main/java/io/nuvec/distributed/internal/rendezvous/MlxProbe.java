package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.link.TcpLink;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.Dialer;
import io.nuvec.distributed.internal.util.Deadline;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether the right neighbour is an MLX process, without harm to one that is.
 *
 * <p>MLX expects silent connections, one to each of its addresses, and stops listening once it has
 * them. So a further dial that is refused while they stay open means MLX. A rank of this library
 * refuses a dial only between attempts, and has then closed them too. A dial that is accepted and
 * then closed proves nothing, as that is what a proxy does while the rank behind it is away.
 *
 * <p>One thread at a time may use it.
 */
public final class MlxProbe {
  /** Short, since a host that has just come back answers a new dial sooner than a repeated one. */
  private static final Duration CONNECT_LIMIT = Duration.ofSeconds(2);

  /** Time for the end of the silent connections to arrive, if the neighbour has just died. */
  private static final long SETTLE_MILLIS = 100;

  private final GroupSettings settings;
  private final RingLayout layout;
  private final List<TcpLink> silent = new ArrayList<>();
  private @Nullable HostPort reached;
  private boolean doubtful;
  private boolean hungUp;
  private boolean refusedBefore;

  public MlxProbe(GroupSettings settings, RingLayout layout) {
    this.settings = settings;
    this.layout = layout;
  }

  /** MLX listens on one address at a time, so those already connected are kept while they last. */
  public void connect() throws IOException {
    if (holds()) {
      return;
    }
    if (silent.stream().anyMatch(link -> link.readAhead() != null)) {
      drop();
    }
    while (silent.size() < layout.addressesPerRank()) {
      SocketChannel channel = Dialer.connect(nextAddress(), Deadline.after(CONNECT_LIMIT));
      if (silent.isEmpty()) {
        reached =
            new HostPort(channel.socket().getInetAddress().getHostAddress(), nextAddress().port());
      }
      silent.add(TcpLink.bare(channel, new byte[0], settings.timeout()));
    }
  }

  /** The address that {@link #connect} dials next, and so the one at which it failed. */
  public HostPort nextAddress() {
    return layout.hosts().get(layout.right()).get(silent.size());
  }

  /** Where the further dial goes: a name's other addresses say nothing of what took the first. */
  public HostPort addressToGreet() {
    return reached == null || doubtful || hungUp
        ? layout.hosts().get(layout.right()).get(0)
        : reached;
  }

  /** The settings say MLX's wire, whatever the neighbour is. */
  public boolean isNeedless() {
    return settings.wire() == GroupSettings.WireChoice.MLX;
  }

  /** The further dial was answered by a rank of this library. */
  public void answered() {
    doubtful = false;
    refusedBefore = false;
  }

  /** It got no proper answer. The host may have vanished, which leaves connections looking open. */
  public void unanswered() {
    doubtful = true;
  }

  /** It was accepted and then closed. The neighbour may be at another address of its name. */
  public void hungUp() {
    hungUp = true;
  }

  /** It was refused. Returns whether that settles that the neighbour is MLX. */
  public boolean refused() throws InterruptedException {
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
  public boolean holds() {
    boolean open = true;
    boolean spoke = false;
    for (TcpLink link : silent) {
      open &= link.readAhead() == null;
      spoke |= link.hasUnread();
    }
    return silent.size() == layout.addressesPerRank() && (open || spoke);
  }

  /** Throws if a setting cannot be honoured on MLX's wire. */
  public void requireMlxIsAllowed() {
    String setting = null;
    if (settings.key() != null) {
      setting = "key";
    } else if (!settings.groupId().isEmpty()) {
      setting = "group-id";
    } else if (settings.wire() == GroupSettings.WireChoice.NUVEC) {
      setting = "wire=nuvec";
    }
    if (setting != null) {
      throw new DistributedConfigurationException(
          ("rank %d has nuvec.distributed.%s, but the ring has a rank that speaks only MLX's wire,"
                  + " which cannot honour that. Remove the setting, or replace the MLX ranks.")
              .formatted(layout.rank(), setting));
    }
  }

  /** The ring on MLX's wire, once the left neighbour has made its silent connections too. */
  public @Nullable Meeting meet(Acceptor listener, long previousGeneration) {
    List<TcpLink> left = new ArrayList<>();
    if (!listener.takeUngreeted(
        (channel, read) -> left.add(TcpLink.bare(channel, read, settings.timeout())))) {
      return null;
    }
    List<TcpLink> right = List.copyOf(silent);
    silent.clear();
    return new MlxMeeting(
        layout, Roster.generationAfter(previousGeneration), listener, left, right);
  }

  public void drop() {
    silent.forEach(TcpLink::close);
    silent.clear();
    reached = null;
    answered();
  }
}
