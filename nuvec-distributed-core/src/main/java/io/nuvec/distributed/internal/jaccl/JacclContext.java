package io.nuvec.distributed.internal.jaccl;

import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.GroupSettings.Encryption;
import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.control.Awaited;
import io.nuvec.distributed.internal.control.Connection;
import io.nuvec.distributed.internal.control.FormingWait;
import io.nuvec.distributed.internal.control.Identity;
import io.nuvec.distributed.internal.control.Listener;
import io.nuvec.distributed.internal.control.Purpose;
import io.nuvec.distributed.internal.link.Sockets;
import io.nuvec.distributed.internal.membership.Failure;
import io.nuvec.distributed.internal.membership.Watch;
import io.nuvec.distributed.internal.verbs.Verbs;
import java.io.IOException;
import java.util.Collection;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What all parts of one forming share.
 *
 * @param listener the coordinator's; null on the other ranks
 * @param parent the group that this one is a side group of
 */
record JacclContext(
    GroupSettings settings,
    JacclLayout layout,
    Verbs verbs,
    boolean reliable,
    Identity self,
    @Nullable Listener listener,
    FormingWait waiting,
    @Nullable Parent parent) {

  JacclContext forSide(FormingWait sideWaiting, Parent main) {
    if (listener != null) {
      sideWaiting.follow(listener);
    }
    return new JacclContext(settings, layout, verbs, reliable, self, listener, sideWaiting, main);
  }

  Purpose join() {
    return new Purpose(Purpose.Role.JOIN, parent != null, 0, parent == null ? 0 : parent.session());
  }

  boolean sealsLinks() {
    return settings.encryption() == Encryption.ALL;
  }

  /** Throws if forming cannot go on. */
  void check(Supplier<Awaited> awaited) {
    Failure down = parent == null ? null : parent.watch().downCause();
    if (down != null) {
      throw down.toException();
    }
    waiting.check(awaited);
  }

  /** Checks, then sleeps until a message or for a short while. */
  void pause(Supplier<Awaited> awaited, Collection<Connection> watched) {
    check(awaited);
    waiting.pause(awaited, watched.toArray(Connection[]::new));
  }

  Awaited stalledOn(int peer) {
    return new Awaited(
        "rank %d did not get word from rank %d".formatted(layout.rank(), peer),
        "all ranks had joined",
        "Look for a rank that is frozen or cut off");
  }

  Awaited droppedOut(IOException cause) {
    return new Awaited(
        "rank " + layout.rank() + " did not get its cables connected",
        "a rank dropped out: " + Sockets.reason(cause),
        "Look for a rank that keeps restarting");
  }

  /** What a side group takes over from the main one. */
  record Parent(long session, Watch watch) {}
}
