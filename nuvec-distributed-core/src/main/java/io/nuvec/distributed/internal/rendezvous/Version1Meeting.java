package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.group.ChildFactory;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.group.Formation;
import io.nuvec.distributed.internal.monitor.Node;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.net.WireVersion;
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
  public Communicator link(Forming forming) throws IOException {
    return forming.link(
        met.linker(), votes.apply(forming.waiting()), wiring -> start(wiring, forming));
  }

  private Communicator start(Wiring wiring, Forming forming) throws IOException {
    ChildFactory sides =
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

  private Communicator openSide(GroupSettings settings, long id, Formation.Parent parent) {
    Roster roster = met.roster();
    if (id != Communicator.UNCOUNTED_CHILD || !roster.isEveryoneInOrder(parent.ranks())) {
      throw new UnsupportedOperationException(
          "this group speaks wire version 1, which has one side group, of all ranks. Upgrade the ranks"
              + " that run release 0.1.0.");
    }
    Purpose join = new Purpose(Purpose.Role.JOIN, true, 0, roster.session());
    Rendezvous rendezvous = sideRendezvous.apply(join, parent.monitor().wiring());
    return Forming.side(
        settings,
        parent,
        forming -> rendezvous.meet(forming.waiting(), roster.generation() - 1).link(forming));
  }
}
