package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.config.CoordinatorLayout;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.AdvertisedAddress;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Ranks tell rank 0 their addresses, get everyone's back, and form a ring from that list.
 *
 * <p>They stay connected to rank 0 until the ring is linked. A rank that restarts before then has a
 * new address, and the end of its connection sends all of them back for a new list.
 */
public final class CoordinatorRendezvous implements Rendezvous {
  /** The index keeps these apart from the last rank's join of the ring, which rank 0 also holds. */
  private static final Purpose GATHERING = new Purpose(Purpose.Role.JOIN, 1, 0);

  private final CoordinatorLayout layout;
  private final UnlistedRank own;

  /** Set while the ring's roll call runs. */
  private @Nullable Star watched;

  public CoordinatorRendezvous(
      GroupSettings settings, CoordinatorLayout layout, FormingWait waiting) {
    this.layout = layout;
    AdvertisedAddress.Choice choice = () -> addressOf(layout);
    own = UnlistedRank.listen(settings, layout, "ring with a coordinator", choice, waiting);
    waiting.alsoCheck(this::keepGatheringAlive);
  }

  /** Where that rank would listen, and what it would advertise. */
  public static AdvertisedAddress addressOf(CoordinatorLayout layout) throws IOException {
    return layout.rank() == 0
        ? AdvertisedAddress.ofCoordinator(layout.ownAddress(), layout.coordinator())
        : AdvertisedAddress.choose(layout.ownAddress(), layout.coordinator());
  }

  @Override
  public Meeting meet(FormingWait waiting, long previousGeneration) throws IOException {
    Star star =
        Star.of(
            own.self(), own.listener(), GATHERING, layout.size(), layout.coordinator(), waiting);
    try {
      Rendezvous ring = ringFrom(star.join(join(), CoordinatorRendezvous::plan));
      watched = star;
      Meeting meeting = ring.meet(waiting, previousGeneration);
      return forming -> {
        try (star) {
          return meeting.link(forming);
        }
      };
    } catch (UncheckedIOException brokenUp) {
      star.close();
      waiting.rememberObstacle();
      throw brokenUp.getCause();
    } catch (IOException | RuntimeException | Error e) {
      star.close();
      throw e;
    } finally {
      watched = null;
    }
  }

  @Override
  public void close() {
    own.listener().close();
  }

  /**
   * Rank 0 says port 0 for "as you dialled me", since its own setting may be of no use to others.
   */
  private byte[] join() {
    HostPort address = own.address();
    boolean asDialled = layout.rank() == 0 && address.equals(layout.coordinator());
    return StarMessage.JOIN
        .message()
        .text(address.host())
        .u16(asDialled ? 0 : address.port())
        .toBytes();
  }

  private static List<byte[]> plan(List<Decoder> joins) throws ProtocolException {
    Encoder plan = StarMessage.PLAN.message().i64(Roster.newSession());
    for (Decoder join : joins) {
      plan.text(join.text()).u16(join.u16());
    }
    return Collections.nCopies(joins.size(), plan.toBytes());
  }

  private Rendezvous ringFrom(Decoder plan) throws IOException {
    long gathering = plan.i64();
    List<HostPort> addresses = new ArrayList<>();
    while (addresses.size() < layout.size()) {
      HostPort address = new HostPort(plan.text(), plan.u16());
      addresses.add(address.port() == 0 ? layout.coordinator() : address);
    }
    return own.ringOf(addresses, gathering);
  }

  private void keepGatheringAlive() {
    try {
      if (watched != null) {
        watched.keepAlive();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
