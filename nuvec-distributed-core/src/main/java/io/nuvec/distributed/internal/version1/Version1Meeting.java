package io.nuvec.distributed.internal.version1;

import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.control.Connection;
import io.nuvec.distributed.internal.control.FormingWait;
import io.nuvec.distributed.internal.control.Purpose;
import io.nuvec.distributed.internal.control.WireVersion;
import io.nuvec.distributed.internal.forming.Forming;
import io.nuvec.distributed.internal.forming.Meeting;
import io.nuvec.distributed.internal.forming.NodeMeeting;
import io.nuvec.distributed.internal.forming.Rendezvous;
import io.nuvec.distributed.internal.group.ConnectedGroup;
import io.nuvec.distributed.internal.group.Formation;
import io.nuvec.distributed.internal.group.FormedGroup;
import io.nuvec.distributed.internal.group.SideGroups;
import io.nuvec.distributed.internal.node.Node;
import io.nuvec.distributed.internal.node.Roster;
import io.nuvec.distributed.internal.transport.Negotiation;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * Members of which one at least speaks only wire version 1. They make their links before any
 * heartbeat is sent, and keep in step on the bare control connections. There are no envelopes, so
 * their one side group meets afresh and has a node of its own.
 */
public final class Version1Meeting implements Meeting {
  private final NodeMeeting met;
  private final Function<FormingWait, Negotiation> votes;
  private final BiFunction<Purpose, Wiring, Rendezvous> sideRendezvous;

  private Version1Meeting(
      NodeMeeting met,
      Function<FormingWait, Negotiation> votes,
      BiFunction<Purpose, Wiring, Rendezvous> sideRendezvous) {
    this.met = met;
    this.votes = votes;
    this.sideRendezvous = sideRendezvous;
  }

  /**
   * The meeting as it is, unless its members have agreed on version 1.
   *
   * @param votes gives those that suit the shape of the control connections
   * @param sideRendezvous gives a side group's, from the purpose of its joins and the root's links
   */
  public static Meeting ifAgreed(
      NodeMeeting met,
      Function<FormingWait, Negotiation> votes,
      BiFunction<Purpose, Wiring, Rendezvous> sideRendezvous) {
    boolean agreed = met.roster().wireVersion() == WireVersion.FIRST;
    return agreed ? new Version1Meeting(met, votes, sideRendezvous) : met;
  }

  @Override
  public ConnectedGroup link(Forming forming) throws IOException {
    return forming.link(
        met.linker(), votes.apply(forming.waiting()), wiring -> start(wiring, forming));
  }

  private ConnectedGroup start(Wiring wiring, Forming forming) throws IOException {
    SideGroups sides =
        forming.parent() != null ? null : (id, parent) -> openSide(forming.settings(), id, parent);
    List<Connection> controls = new ArrayList<>(met.controls());
    controls.addAll(met.linker().controls());
    Node node = new Node(met.roster(), controls, forming.settings());
    node.start();
    try {
      return forming.start(wiring, node.root(), met.roster(), met.transport(), sides);
    } catch (RuntimeException | Error e) {
      node.root().mailbox().giveUp(e.toString(), /* forGood= */ false);
      throw e;
    }
  }

  private ConnectedGroup openSide(GroupSettings settings, long id, Formation.Parent parent) {
    Roster roster = met.roster();
    if (id != FormedGroup.FIRST_SIDE || !roster.isEveryoneInOrder(parent.ranks())) {
      throw new UnsupportedOperationException(
          "this group speaks wire version 1, which has one side group, of all ranks. Upgrade the ranks"
              + " that run release 0.1.0.");
    }
    Purpose join = new Purpose(Purpose.Role.JOIN, true, 0, roster.session());
    Rendezvous rendezvous = sideRendezvous.apply(join, parent.watch().wiring());
    return Forming.side(
        settings,
        parent,
        forming -> rendezvous.meet(forming.waiting(), roster.generation() - 1).link(forming));
  }
}
