package io.nuvec.distributed.internal.rendezvous;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.config.ExchangeLayout;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.net.AdvertisedAddress;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Primitives;
import io.nuvec.distributed.internal.net.WaitReason;
import io.nuvec.distributed.internal.util.Threads;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The application passes the ranks' addresses around, once, and they form a ring from that list.
 */
public final class ExchangeRendezvous implements Rendezvous {
  private final ExchangeLayout layout;
  private final UnlistedRank own;
  private @Nullable Rendezvous ring;

  public ExchangeRendezvous(GroupSettings settings, ExchangeLayout layout, FormingWait waiting) {
    this.layout = layout;
    AdvertisedAddress.Choice choice = () -> AdvertisedAddress.choose(layout.ownAddress(), null);
    own = UnlistedRank.listen(settings, layout, "ring with an address exchange", choice, waiting);
  }

  @Override
  public Communicator form(Forming forming) throws IOException {
    if (ring == null) {
      List<HostPort> addresses = layout.check(exchange(forming.waiting()), own.address());
      // Ranks that were given different lists must not take each other for one group.
      byte[] digest = Primitives.sha256(addresses.toString().getBytes(UTF_8));
      ring = own.ringOf(addresses, ByteBuffer.wrap(digest).getLong());
    }
    return ring.form(forming);
  }

  @Override
  public void close() {
    own.acceptor().close();
  }

  /** On another thread, so that a callback which ignores interrupts cannot hang forming. */
  private @Nullable List<String> exchange(FormingWait waiting) throws IOException {
    try (Errand<List<String>> call =
        new Errand<>(Threads.CALLBACKS, waiting, this::callBack, unused -> {})) {
      while (!call.isDone()) {
        waiting.pause(this::waitReason);
      }
      return call.take();
    }
  }

  private List<String> callBack() {
    try {
      return layout.exchange().apply(own.address().toString());
    } catch (Throwable thrown) {
      throw new GroupUnavailableException(
          "the address exchange of rank %d threw %s. The group can form once it returns every rank's address."
              .formatted(layout.rank(), thrown),
          thrown);
    }
  }

  private WaitReason waitReason() {
    return new WaitReason(
        "the address exchange of rank " + layout.rank() + " did not return",
        "it was given " + own.address(),
        "Check that all " + layout.size() + " ranks are running and call theirs");
  }
}
