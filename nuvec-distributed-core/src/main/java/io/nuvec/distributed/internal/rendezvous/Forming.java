package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.collective.Collectives;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.group.ChildFactory;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.group.Formation;
import io.nuvec.distributed.internal.mlx.MlxCollectives;
import io.nuvec.distributed.internal.mlx.MlxMonitor;
import io.nuvec.distributed.internal.monitor.Channel;
import io.nuvec.distributed.internal.monitor.Monitor;
import io.nuvec.distributed.internal.monitor.Node;
import io.nuvec.distributed.internal.monitor.PeerMonitor;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Abandoned;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Rollback;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.net.WaitReason;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One rank's effort to form a communicator, through as many attempts as {@code form-timeout}
 * allows.
 *
 * @param previousGeneration the last that this process was in, or 0
 * @param parent what the new communicator ends with, unless it is a root
 * @param release runs once the new communicator has ended and closed its links
 */
public record Forming(
    GroupSettings settings,
    FormingWait waiting,
    long previousGeneration,
    Introductions introductions,
    CallStatistics statistics,
    Formation.@Nullable Parent parent,
    Runnable release) {
  private static final Logger log = LoggerFactory.getLogger(Forming.class);
  private static final long PAUSE_BETWEEN_ATTEMPTS = TimeUnit.MILLISECONDS.toNanos(20);

  /**
   * Blocks until a group of two or more ranks has formed, {@code form-timeout} has passed, or the
   * thread is interrupted.
   *
   * @param open starts the rendezvous, which the group then owns
   */
  public static Communicator group(
      GroupSettings settings,
      Function<FormingWait, Rendezvous> open,
      long previousGeneration,
      CallStatistics statistics) {
    return group(settings, open, previousGeneration, new Introductions(settings, 0), statistics);
  }

  /** The same, for a caller that takes part in the introductions. */
  public static Communicator group(
      GroupSettings settings,
      Function<FormingWait, Rendezvous> open,
      long previousGeneration,
      Introductions introductions,
      CallStatistics statistics) {
    return group(
        settings, open, previousGeneration, introductions, statistics, Forming::logJoining);
  }

  /** {@code announce} gets the group, and the name of its rendezvous. */
  static Communicator group(
      GroupSettings settings,
      Function<FormingWait, Rendezvous> open,
      long previousGeneration,
      Introductions introductions,
      CallStatistics statistics,
      BiConsumer<Communicator, String> announce) {
    try (FormingWait waiting = new FormingWait(settings, false);
        Rollback rollback = new Rollback()) {
      Rendezvous rendezvous = open.apply(waiting);
      rollback.add(rendezvous);
      Forming forming =
          new Forming(
              settings,
              waiting,
              previousGeneration,
              introductions,
              statistics,
              null,
              rendezvous::close);
      Communicator group = rollback.commit(forming.retry(rendezvous::form));
      announce.accept(group, rendezvous.name());
      return group;
    }
  }

  Communicator retry(Attempt attempt) {
    while (true) {
      try {
        return attempt.form(this);
      } catch (Abandoned e) {
        throw new GroupUnavailableException(e.why());
      } catch (IOException e) {
        log.debug("forming starts over", e);
        waiting.check(
            () ->
                new WaitReason(
                    "the ranks found each other, but could not finish linking",
                    Sockets.reason(e),
                    "Look in the other ranks' logs for one that keeps restarting"));
        LockSupport.parkNanos(PAUSE_BETWEEN_ATTEMPTS);
      }
    }
  }

  /**
   * Starts this member's node, and links the root communicator over it.
   *
   * @param controls connections that join all members by some path. It takes over these and the
   *     linker.
   */
  public Communicator linkRoot(
      Roster roster, List<Connection> controls, Transport transport, Linker linker)
      throws IOException {
    Node node;
    try (Rollback rollback = new Rollback()) {
      rollback.add(linker);
      controls.forEach(rollback::add);
      node = new Node(roster, controls, settings);
      node.start();
      rollback.commit(node);
    }
    return link(node, node.root(), transport, linker);
  }

  /** Makes the links, and starts a communicator on them once every rank has its own. */
  Communicator link(Node node, Channel channel, Transport transport, Linker linker)
      throws IOException {
    Negotiation negotiation = new Negotiation(node, channel, waiting);
    try (Rollback rollback = new Rollback()) {
      rollback.add(linker);
      try {
        negotiation.awaitSession();
        Wiring wiring = linker.connect(negotiation);
        List<Member> members = finishLinking(negotiation, node.roster());
        node.addControls(linker.controls());
        Monitor monitor = new PeerMonitor(wiring, channel, settings, statistics);
        ChildFactory children =
            parent == null ? new NodeChildFactory(node, transport, settings) : null;
        Collectives collectives = new Collectives(wiring, monitor.exchange());
        return rollback.commit(
            start(monitor, collectives, node.roster(), members, transport.details(), children));
      } catch (Throwable thrown) {
        // The others hear first, so that none takes the end of a link for a broken cable.
        negotiation.giveUp(thrown);
        throw thrown;
      }
    }
  }

  /** Starts a ring on MLX's wire, which has no node. It takes over the links. */
  Communicator startMlx(Roster roster, Wiring wiring) {
    try (Rollback rollback = new Rollback()) {
      wiring.links().forEach(link -> rollback.add(link::close));
      MlxMonitor monitor = new MlxMonitor(wiring, settings.callTimeout(), statistics);
      Collectives collectives = new MlxCollectives(wiring, monitor.exchange());
      return rollback.commit(
          start(monitor, collectives, roster, roster.members(), Map.of("backend", "ring"), null));
    }
  }

  /** The last barrier, which returns the communicator's members. */
  private List<Member> finishLinking(Negotiation negotiation, Roster roster) throws IOException {
    if (parent == null) {
      return introductions.exchange(negotiation, roster);
    }
    negotiation.allAgree(true);
    return parent.members();
  }

  private Communicator start(
      Monitor monitor,
      Collectives collectives,
      Roster roster,
      List<Member> members,
      Map<String, String> details,
      @Nullable ChildFactory children) {

    return Communicator.start(
        new Formation(
            monitor,
            collectives,
            roster.generation(),
            members,
            details,
            children,
            parent,
            release));
  }

  private static void logJoining(Communicator group, String name) {
    String wire = group.canOpenChild() ? "nuvec" : "mlx";
    Map<String, String> more = new LinkedHashMap<>(group.health().details());
    more.keySet().removeAll(Set.of("backend", "wire"));
    log.info(
        "{} of {} joined the {}, generation {}, on the {} wire {}",
        group.nameOf(group.rank()),
        group.size(),
        name,
        group.generation(),
        wire,
        more);
  }

  /** One try at forming. It throws an {@link IOException} if another is worth making. */
  interface Attempt {
    Communicator form(Forming forming) throws IOException;
  }
}
