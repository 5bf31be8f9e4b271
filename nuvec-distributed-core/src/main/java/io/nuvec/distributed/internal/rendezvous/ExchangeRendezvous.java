package io.nuvec.distributed.internal.rendezvous;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.config.ExchangeLayout;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.net.AdvertisedAddress;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Primitives;
import io.nuvec.distributed.internal.net.WaitReason;
import io.nuvec.distributed.internal.util.Threads;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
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
  public Meeting meet(FormingWait waiting, long previousGeneration) throws IOException {
    if (ring == null) {
      List<HostPort> addresses = layout.check(exchange(waiting), own.address());
      // Ranks that were given different lists must not take each other for one group.
      byte[] digest = Primitives.sha256(addresses.toString().getBytes(UTF_8));
      ring = own.ringOf(addresses, ByteBuffer.wrap(digest).getLong());
    }
    return ring.meet(waiting, previousGeneration);
  }

  @Override
  public void close() {
    own.listener().close();
  }

  /** On a thread of its own, so that a callback which ignores interrupts cannot hang forming. */
  private @Nullable List<String> exchange(FormingWait waiting) {
    FutureTask<List<String>> call =
        new FutureTask<>(() -> layout.exchange().apply(own.address().toString())) {
          @Override
          protected void done() {
            waiting.wake();
          }
        };
    Threads.start("nuvec-exchange-" + layout.rank(), call);
    try {
      while (!call.isDone()) {
        waiting.pause(this::awaited);
      }
      return call.get();
    } catch (ExecutionException e) {
      throw new GroupUnavailableException(
          "the address exchange of rank %d threw %s. The group can form once it returns every rank's address."
              .formatted(layout.rank(), e.getCause()),
          e.getCause());
    } catch (InterruptedException e) {
      throw new AssertionError("a task that is done does not wait", e);
    } finally {
      call.cancel(true);
    }
  }

  private WaitReason awaited() {
    return new WaitReason(
        "the address exchange of rank " + layout.rank() + " did not return",
        "it was given " + own.address(),
        "Check that all " + layout.size() + " ranks are running and call theirs");
  }
}
