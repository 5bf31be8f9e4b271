package io.nuvec.distributed.internal.version1;

import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.control.Connection;
import io.nuvec.distributed.internal.control.FormingWait;
import io.nuvec.distributed.internal.forming.Forming;
import io.nuvec.distributed.internal.forming.Meeting;
import io.nuvec.distributed.internal.forming.Rendezvous;
import io.nuvec.distributed.internal.group.ConnectedGroup;
import io.nuvec.distributed.internal.group.Formation;
import io.nuvec.distributed.internal.group.FormedGroup;
import io.nuvec.distributed.internal.group.SideGroups;
import io.nuvec.distributed.internal.node.Node;
import io.nuvec.distributed.internal.node.Roster;
import io.nuvec.distributed.internal.transport.Linker;
import io.nuvec.distributed.internal.transport.Negotiation;
import io.nuvec.distributed.internal.transport.Transport;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * Members of which one at least speaks only wire version 1. They make their links before any
 * heartbeat is sent, and keep in step on the bare control connections. There are no envelopes, so
 * their one side group meets afresh and has a node of its own.
 *
 * @param negotiate gives the votes that suit the shape of the control connections
 * @param sideRendezvous gives the rendezvous of a side group, from the main group's links
 */
public record Version1Meeting(
    Roster roster,
    List<Connection> controls,
    Transport transport,
    Linker linker,
    Function<FormingWait, Negotiation> negotiate,
    Function<Wiring, Rendezvous> sideRendezvous)
    implements Meeting {

  @Override
  public ConnectedGroup link(Forming forming) throws IOException {
    SideGroups sides =
        forming.parent() != null ? null : (id, parent) -> openSide(forming.settings(), id, parent);
    return forming.link(
        linker,
        negotiate.apply(forming.waiting()),
        wiring -> {
          List<Connection> all = new ArrayList<>(controls);
          all.addAll(linker.controls());
          Node node = new Node(roster, all, forming.settings());
          node.start();
          try {
            return forming.start(wiring, node.root(), roster, transport, sides);
          } catch (RuntimeException | Error e) {
            node.root().mailbox().giveUp(e.toString(), /* forGood= */ false);
            throw e;
          }
        });
  }

  private ConnectedGroup openSide(GroupSettings settings, long id, Formation.Parent parent) {
    if (id != FormedGroup.FIRST_SIDE || !parent.ranks().equals(roster.everyone())) {
      throw new UnsupportedOperationException(
          "this group speaks wire version 1, which has one side group, of all ranks. Upgrade the ranks"
              + " that run release 0.1.0.");
    }
    Rendezvous rendezvous = sideRendezvous.apply(parent.watch().wiring());
    return Forming.side(
        settings,
        parent,
        forming -> rendezvous.meet(forming.waiting(), roster.generation() - 1).link(forming));
  }
}
