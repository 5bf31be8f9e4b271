package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.config.ElasticLayout;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.elastic.JoinWaitReason.Kind;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.util.Deadline;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Where the protocol stands, for the threads that wait for a place or ask about it. */
final class ProtocolStatus {
  private static final Logger log = LoggerFactory.getLogger(ProtocolStatus.class);
  private static final Duration LOG_INTERVAL = Duration.ofSeconds(5);

  /** For the rounds of pings around a takeover. */
  private static final Duration SURVEYS = Duration.ofSeconds(6);

  /** How many calls of the store a takeover may take, which matters if they are slow. */
  private static final int STORE_CALLS = 20;

  private final GroupSettings settings;
  private final ElasticLayout layout;

  // Guarded by this.
  private Standing standing = Standing.STARTING;
  private Generation lastLinked = Generation.NONE;

  private @Nullable FormingWait linking;
  private boolean closed;

  ProtocolStatus(GroupSettings settings, ElasticLayout layout) {
    this.settings = settings;
    this.layout = layout;
  }

  synchronized void update(Standing next) {
    boolean offerChanged =
        next.mayLink() != standing.mayLink()
            || !next.generation().id().equals(standing.generation().id());
    boolean reasonChanged = !Objects.equals(next.waitReason(), standing.waitReason());
    standing = next;
    if (offerChanged || reasonChanged) {
      notifyAll();
    }
    if (offerChanged && linking != null) {
      linking.wake();
    }
  }

  synchronized void linked(Generation generation) {
    lastLinked = generation;
    linking = null;
  }

  synchronized void close() {
    closed = true;
    notifyAll();
  }

  synchronized JoinWaitReason waitReason() {
    return Objects.requireNonNullElse(standing.waitReason(), JoinWaitReason.REGROUPING);
  }

  synchronized @Nullable JoinWaitReason storeProblem() {
    return standing.storeProblem();
  }

  /** Makes that forming end in {@link Overtaken} as soon as the offer is withdrawn. */
  synchronized void guard(Generation generation, FormingWait wait) {
    linking = wait;
    wait.alsoCheck(() -> checkIsOffered(generation));
  }

  /**
   * Its standing in the next generation to link. What passes by itself, such as the lease of a
   * group that has died, may take longer than {@code form-timeout}, and is waited out.
   */
  Standing awaitPlace(Consumer<DistributedException> onDelay) {
    Deadline usual = Deadline.after(settings.formTimeout());
    long startedAt = System.nanoTime();
    Duration takeover =
        settings.formTimeout().plus(settings.timeout()).plus(layout.joinDelay()).plus(SURVEYS);
    Deadline nextLog = Deadline.after(LOG_INTERVAL);
    Kind reported = null;
    while (true) {
      JoinWaitReason why;
      Duration latest;
      synchronized (this) {
        if (closed) {
          throw ElasticMember.left();
        } else if (offersPlace()) {
          return standing;
        }
        why = waitReason();
        latest = takeover.plusMillis(STORE_CALLS * standing.storeLatency());
      }
      boolean late =
          why.kind() == Kind.PASSING
              ? Duration.ofNanos(System.nanoTime() - startedAt).compareTo(latest) >= 0
              : usual.hasPassed();
      if (why.kind() == Kind.MISCONFIGURED) {
        throw new DistributedConfigurationException(noPlace(": ", why));
      } else if (late) {
        throw new GroupUnavailableException(
            noPlace(" within " + Deadline.describe(settings.formTimeout()) + ": ", why));
      } else if (reported != why.kind() && (usual.hasPassed() || why.kind().lasts())) {
        reported = why.kind();
        onDelay.accept(new GroupUnavailableException(noPlace(": ", why)));
      } else if (nextLog.hasPassed() && why.kind() != Kind.SPARE) {
        nextLog = Deadline.after(LOG_INTERVAL);
        log.info("Still forming: {}", why.description());
      }
      pause();
    }
  }

  @SuppressWarnings("WaitNotInLoop") // The loop is the caller's, which reports outside the lock.
  private synchronized void pause() {
    try {
      if (!closed && !offersPlace()) {
        wait(Participant.TICK);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new GroupClosedException("forming was interrupted", e);
    }
  }

  private boolean offersPlace() {
    return standing.mayLink() && !standing.generation().id().equals(lastLinked.id());
  }

  private synchronized void checkIsOffered(Generation generation) {
    if (closed) {
      throw ElasticMember.left();
    } else if (!standing.mayLink() || !standing.generation().id().equals(generation.id())) {
      throw new Overtaken();
    }
  }

  private String noPlace(String joint, JoinWaitReason why) {
    String description = why.description();
    return "this process has no place in the elastic group '%s'%s%s%s"
        .formatted(layout.name(), joint, description, description.endsWith(".") ? "" : ".");
  }

  /** The generation that was being linked has been replaced, or refused. */
  static final class Overtaken extends RuntimeException {
    Overtaken() {
      super("a later generation has been stored");
    }
  }
}
