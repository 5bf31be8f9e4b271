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
import io.nuvec.distributed.internal.monitor.Channel;
import io.nuvec.distributed.internal.monitor.Monitor;
import io.nuvec.distributed.internal.monitor.PeerMonitor;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Abandoned;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.net.WaitReason;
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
  public static Communicator group(
      GroupSettings settings,
      Function<FormingWait, Rendezvous> open,
      long previousGeneration,
      CallStatistics statistics) {
    try (FormingWait waiting = new FormingWait(settings, /* side= */ false)) {
      Rendezvous rendezvous = open.apply(waiting);
      Communicator group;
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
  public static Communicator side(
      GroupSettings settings, Formation.Parent parent, Attempt attempt) {
    try (FormingWait waiting = new FormingWait(settings, /* side= */ true)) {
      waiting.alsoCheck(parent::checkAlive);
      return new Forming(settings, waiting, parent.statistics(), parent, () -> {}).retry(attempt);
    }
  }

  /** Makes the links, and starts a communicator on them once every rank has its own. */
  public Communicator link(Linker linker, Negotiation negotiation, Starter starter)
      throws IOException {
    try {
      Wiring wiring = linker.connect(negotiation);
      negotiation.allAgree(true);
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
  public Communicator start(
      Wiring wiring,
      Channel channel,
      Roster roster,
      Transport transport,
      @Nullable ChildFactory sides) {
    Monitor watch = new PeerMonitor(wiring, channel, settings, statistics);
    List<Member> members =
        channel.ranks().members().stream()
            .map(rank -> Roster.member(rank, roster.addresses()))
            .toList();
    Collectives collectives = new Collectives(wiring, watch.exchange());
    return Communicator.start(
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

  private Communicator retry(Attempt attempt) {
    while (true) {
      try {
        return attempt.run(this);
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

  private static void logJoining(Communicator group) {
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
    Communicator run(Forming forming) throws IOException;
  }

  /** Starts a communicator on its links. */
  public interface Starter {
    Communicator start(Wiring wiring) throws IOException;
  }
}
