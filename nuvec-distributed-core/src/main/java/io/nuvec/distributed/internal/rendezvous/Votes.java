package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.WireVersion;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the votes of a ring and of a star share. Closing the connections calls an attempt off. */
abstract sealed class Votes implements Negotiation permits RingVotes, StarVotes {
  final Roster roster;
  final List<Connection> connections;
  private final FormingWait waiting;

  Votes(Roster roster, List<Connection> connections, FormingWait waiting) {
    this.roster = roster;
    this.connections = connections;
    this.waiting = waiting;
  }

  @Override
  public final long session() {
    return roster.session();
  }

  @Override
  public final int wireVersion() {
    return WireVersion.FIRST;
  }

  @Override
  public final FormingWait waiting() {
    return waiting;
  }

  @Override
  public final boolean needsControls() {
    return true;
  }

  @Override
  public final void pause(String awaited, @Nullable Connection also) throws IOException {
    check();
    List<@Nullable Connection> watched = new ArrayList<>(connections);
    watched.add(also);
    sleep(awaited, watched.toArray(new Connection[0]));
  }

  @Override
  public void giveUp(Throwable cause) {
    connections.forEach(Connection::close);
  }

  final void sleep(String awaited, @Nullable Connection... watched) {
    waiting.pause(() -> Negotiation.stalledOn(roster.rank(), awaited), watched);
  }
}
