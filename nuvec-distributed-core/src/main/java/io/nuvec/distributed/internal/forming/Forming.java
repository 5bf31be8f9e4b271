package io.nuvec.distributed.internal.forming;

import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.collective.CallStatistics;
import io.nuvec.distributed.internal.collective.Collectives;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.control.Abandoned;
import io.nuvec.distributed.internal.control.Awaited;
import io.nuvec.distributed.internal.control.FormingWait;
import io.nuvec.distributed.internal.group.ConnectedGroup;
import io.nuvec.distributed.internal.group.Formation;
import io.nuvec.distributed.internal.group.FormedGroup;
import io.nuvec.distributed.internal.group.SideGroups;
import io.nuvec.distributed.internal.link.Sockets;
import io.nuvec.distributed.internal.node.Channel;
import io.nuvec.distributed.internal.node.Roster;
import io.nuvec.distributed.internal.transport.Linker;
import io.nuvec.distributed.internal.transport.Negotiation;
import io.nuvec.distributed.internal.transport.Transport;
import io.nuvec.distributed.internal.watch.PeerWatch;
import io.nuvec.distributed.internal.watch.Watch;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One rank's effort to form a communicator, through as many attempts as {@code form-timeout}
 * allows.
 *
 * @param parent what the new communicator ends with, unless it is a root
 * @param release runs once the new communicator has ended and closed its links
 */
public record Forming(
    GroupSettings settings,
    FormingWait waiting,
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
  public static ConnectedGroup group(
      GroupSettings settings,
      Function<FormingWait, Rendezvous> open,
      long previousGeneration,
      CallStatistics statistics) {
    try (FormingWait waiting = new FormingWait(settings, /* side= */ false)) {
      Rendezvous rendezvous = open.apply(waiting);
      ConnectedGroup group;
      try {
        Forming forming = new Forming(settings, waiting, statistics, null, rendezvous::close);
        group = forming.retry(again -> rendezvous.meet(waiting, previousGeneration).link(again));
      } catch (RuntimeException | Error e) {
        rendezvous.close();
        throw e;
      }
      logJoining(group);
      return group;
    }
  }

  /** As {@link #group}, for a further communicator. It also ends when the parent goes down. */
  public static ConnectedGroup side(
      GroupSettings settings, Formation.Parent parent, Attempt attempt) {
    try (FormingWait waiting = new FormingWait(settings, /* side= */ true)) {
      waiting.alsoCheck(parent::checkAlive);
      return new Forming(settings, waiting, parent.statistics(), parent, () -> {}).retry(attempt);
    }
  }

  /** Makes the links, and starts a communicator on them once every rank has its own. */
  public ConnectedGroup link(Linker linker, Negotiation negotiation, Starter starter)
      throws IOException {
    try {
      Wiring wiring = linker.connect(negotiation);
      negotiation.finish();
      return starter.start(wiring);
    } catch (IOException | RuntimeException | Error e) {
      try {
        // The others hear first, so that none takes the end of a link for a broken cable.
        negotiation.giveUp(e);
      } finally {
        linker.close();
      }
      throw e;
    }
  }

  /** Starts a communicator of the nuvec wire. */
  public ConnectedGroup start(
      Wiring wiring,
      Channel channel,
      Roster roster,
      Transport transport,
      @Nullable SideGroups sides) {
    Watch watch = new PeerWatch(wiring, channel, settings, statistics);
    List<Member> members =
        channel.ranks().members().stream()
            .map(rank -> Roster.member(rank, roster.addresses()))
            .toList();
    Collectives collectives = new Collectives(wiring, watch.exchange());
    return ConnectedGroup.start(
        new Formation(
            watch,
            collectives,
            roster.generation(),
            members,
            transport.details(),
            sides,
            parent,
            release));
  }

  private ConnectedGroup retry(Attempt attempt) {
    while (true) {
      try {
        return attempt.run(this);
      } catch (Abandoned e) {
        throw new GroupUnavailableException(e.why());
      } catch (IOException e) {
        log.debug("forming starts over", e);
        waiting.check(
            () ->
                new Awaited(
                    "the ranks found each other, but could not finish linking",
                    Sockets.reason(e),
                    "Look in the other ranks' logs for one that keeps restarting"));
        LockSupport.parkNanos(PAUSE_BETWEEN_ATTEMPTS);
      }
    }
  }

  private static void logJoining(FormedGroup group) {
    Map<String, String> details = new LinkedHashMap<>(group.health().details());
    String backend = details.remove("backend");
    log.info(
        "rank {} of {} joined the {}, generation {}, on the {} wire {}",
        group.rank(),
        group.size(),
        "jaccl".equals(backend) ? "JACCL " + details.remove("topology") : backend,
        group.generation(),
        details.remove("wire"),
        details);
  }

  /** One try at forming. It throws an {@link IOException} if another is worth making. */
  public interface Attempt {
    ConnectedGroup run(Forming forming) throws IOException;
  }

  /** Starts a communicator on its links. */
  public interface Starter {
    ConnectedGroup start(Wiring wiring) throws IOException;
  }
}
