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

  private final GroupSettings settings;
  private final ElasticLayout layout;

  // Guarded by this.
  private Generation newest = Generation.NONE;
  private Generation lastLinked = Generation.NONE;
  private @Nullable JoinWaitReason waitReason = JoinWaitReason.STARTING;
  private @Nullable FormingWait linking;
  private boolean closed;

  ProtocolStatus(GroupSettings settings, ElasticLayout layout) {
    this.settings = settings;
    this.layout = layout;
  }

  synchronized void update(Generation generation, @Nullable JoinWaitReason why) {
    boolean replaced = generation.session() != newest.session();
    if (replaced || !Objects.equals(why, waitReason)) {
      newest = generation;
      waitReason = why;
      notifyAll();
    }
    if (replaced && linking != null) {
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
    return Objects.requireNonNullElse(waitReason, JoinWaitReason.REGROUPING);
  }

  /** Makes that forming end in {@link Overtaken} as soon as there is a later generation. */
  synchronized void guard(Generation generation, FormingWait wait) {
    linking = wait;
    wait.alsoCheck(() -> checkIsNewest(generation));
  }

  /**
   * The next generation to link. What passes by itself, such as the lease of a group that has died,
   * may take longer than {@code form-timeout}, and is waited out.
   */
  Generation awaitPlace(Contact self, Consumer<DistributedException> onDelay) {
    Deadline usual = Deadline.after(settings.formTimeout());
    Deadline latest =
        Deadline.after(
            settings.formTimeout().plus(settings.timeout()).plus(layout.joinDelay()).plus(SURVEYS));
    Deadline nextLog = Deadline.after(LOG_INTERVAL);
    Kind reported = null;
    while (true) {
      JoinWaitReason why;
      synchronized (this) {
        if (closed) {
          throw ElasticMember.left();
        } else if (offersPlace(self)) {
          return newest;
        }
        why = waitReason();
      }
      if (why.kind() == Kind.MISCONFIGURED) {
        throw new DistributedConfigurationException(noPlace(": ", why));
      } else if ((why.kind() == Kind.PASSING ? latest : usual).hasPassed()) {
        throw new GroupUnavailableException(
            noPlace(" within " + Deadline.describe(settings.formTimeout()) + ": ", why));
      } else if (reported != why.kind() && (usual.hasPassed() || why.kind().waitsForOthers())) {
        reported = why.kind();
        onDelay.accept(new GroupUnavailableException(noPlace(": ", why)));
      } else if (nextLog.hasPassed() && why.kind() != Kind.SPARE) {
        nextLog = Deadline.after(LOG_INTERVAL);
        log.info("Still forming: {}", why.description());
      }
      pause(self);
    }
  }

  @SuppressWarnings("WaitNotInLoop") // The loop is the caller's, which reports outside the lock.
  private synchronized void pause(Contact self) {
    try {
      if (!closed && !offersPlace(self)) {
        wait(Participant.TICK);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new GroupClosedException("forming was interrupted", e);
    }
  }

  private boolean offersPlace(Contact self) {
    return newest.session() != lastLinked.session()
        && newest.includes(self)
        && newest.size() >= layout.minSize();
  }

  private synchronized void checkIsNewest(Generation generation) {
    if (closed) {
      throw ElasticMember.left();
    } else if (newest.session() != generation.session()) {
      throw new Overtaken();
    }
  }

  private String noPlace(String joint, JoinWaitReason why) {
    String description = why.description();
    return "this process has no place in the elastic group '%s'%s%s%s"
        .formatted(layout.name(), joint, description, description.endsWith(".") ? "" : ".");
  }

  /** The generation that was being linked has been replaced. */
  static final class Overtaken extends RuntimeException {
    Overtaken() {
      super("a later generation has been stored");
    }
  }
}
