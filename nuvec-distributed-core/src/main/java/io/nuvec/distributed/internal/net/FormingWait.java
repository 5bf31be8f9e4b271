package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.util.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** All the waiting of one forming: it sleeps, logs why it waits, and ends at the time limit. */
public final class FormingWait implements Closeable {
  private static final Logger log = LoggerFactory.getLogger(FormingWait.class);
  private static final Duration LOG_INTERVAL = Duration.ofSeconds(5);
  private static final Duration MISSING_INTERVAL = Duration.ofMillis(150);
  private static final long LONGEST_PAUSE_MILLIS = 200;

  private final GroupSettings settings;
  private final Level level;
  private final Deadline deadline;
  private final SharedSelector selector;
  private Deadline nextLog = Deadline.after(LOG_INTERVAL);
  private @Nullable Acceptor acceptor;
  private boolean ownsAcceptor;
  private @Nullable Supplier<WaitReason> lastReason;
  private @Nullable WaitReason earlierReason;
  private final List<Runnable> furtherChecks = new ArrayList<>();
  private @Nullable Consumer<List<Integer>> onMissing;
  private Deadline nextMissing = Deadline.after(MISSING_INTERVAL);

  /** A child communicator's wait logs quietly, since ranks outside Spring never join one. */
  public FormingWait(GroupSettings settings, boolean side) {
    this.settings = settings;
    level = side ? Level.DEBUG : Level.INFO;
    deadline = Deadline.after(settings.formTimeout());
    try {
      selector = new SharedSelector();
    } catch (IOException e) {
      throw cannotForm(e);
    }
  }

  /** For a failure of this machine, such as having no file descriptors left. */
  public static GroupUnavailableException cannotForm(IOException cause) {
    return new GroupUnavailableException(
        "the group cannot form (" + Sockets.reason(cause) + ")", cause);
  }

  /** From now on, each connection that the acceptor accepts ends a pause. */
  public void follow(Acceptor followed) {
    acceptor = followed;
    followed.addFollower(this);
  }

  /** The acceptor was opened for this forming, so a rank that it refuses was meant to join. */
  void own(Acceptor opened) {
    follow(opened);
    ownsAcceptor = true;
  }

  Duration limit() {
    return settings.formTimeout();
  }

  /** From now on, that listener hears {@link WaitReason#missing} several times a second. */
  public void tellMissingRanks(Consumer<List<Integer>> listener) {
    onMissing = listener;
  }

  /** From now on, forming also ends with whatever this throws. */
  public void alsoCheck(Runnable check) {
    furtherChecks.add(check);
  }

  /**
   * Keeps the present wait reason for the error, before an attempt is called off. Ranks run out of
   * time one by one, and the first to leave would otherwise look like the cause.
   */
  public void rememberReason() {
    earlierReason = lastReason == null ? null : lastReason.get();
  }

  /** For a dial: the limit given, or the end of forming if that is sooner. */
  public Deadline within(Duration limit) {
    Duration left = Duration.ofMillis(deadline.millisLeftAtLeastOne());
    return Deadline.after(left.compareTo(limit) < 0 ? left : limit);
  }

  /** Throws if forming is out of time, was interrupted, or has lost its acceptor. */
  public void check(Supplier<WaitReason> reason) {
    if (Thread.currentThread().isInterrupted()) {
      throw new GroupClosedException("forming was interrupted");
    }
    lastReason = reason;
    furtherChecks.forEach(Runnable::run);
    if (acceptor != null && acceptor.isClosed()) {
      throw new GroupUnavailableException("the rank stopped listening while a group was forming");
    }
    if (acceptor != null && ownsAcceptor) {
      acceptor.checkVersions();
    }
    if (deadline.hasPassed()) {
      throw timedOut(reason.get());
    }
    if (onMissing != null && nextMissing.hasPassed()) {
      nextMissing = Deadline.after(MISSING_INTERVAL);
      onMissing.accept(reason.get().missing());
    }
    if (nextLog.hasPassed()) {
      nextLog = Deadline.after(LOG_INTERVAL);
      WaitReason now = reason.get();
      log.atLevel(level).log("Still forming: {} yet ({})", now.what(), now.why());
    }
  }

  /** Checks, then sleeps until something may have changed, 200 ms at most. */
  public void pause(Supplier<WaitReason> reason, @Nullable Connection... watched) {
    check(reason);
    try {
      List<SelectionKey> keys = new ArrayList<>();
      for (Connection connection : watched) {
        if (connection != null) {
          keys.add(connection.channel().register(selector.get(), SelectionKey.OP_READ));
        }
      }
      selector
          .get()
          .select(key -> {}, Math.min(LONGEST_PAUSE_MILLIS, deadline.millisLeftAtLeastOne()));
      keys.forEach(key -> key.interestOps(0));
    } catch (IOException e) {
      throw cannotForm(e);
    }
  }

  /** Ends the current or the next pause. Safe from any thread. */
  public void wake() {
    selector.wake();
  }

  @Override
  public void close() {
    selector.close();
    // The group's mailbox keeps this to wake it, and must not keep what was checked too.
    furtherChecks.clear();
    onMissing = null;
    if (acceptor != null) {
      acceptor.removeFollower(this);
    }
  }

  private DistributedException timedOut(WaitReason reason) {
    String setting = settings.formTimeout().equals(settings.timeout()) ? "timeout" : "form-timeout";
    String message =
        "%s within %s (%s). %s, or raise nuvec.distributed.%s."
            .formatted(
                reason.what(),
                Deadline.describe(settings.formTimeout()),
                reason.why(),
                reason.wayOut(),
                setting);
    if (earlierReason != null && !earlierReason.what().equals(reason.what())) {
      message +=
          " In an earlier attempt, %s (%s). %s."
              .formatted(earlierReason.what(), earlierReason.why(), earlierReason.wayOut());
    }
    String stranger = acceptor == null ? null : acceptor.lastStranger();
    if (stranger != null) {
      message += " Meanwhile " + stranger;
    }
    String refusal = acceptor != null && ownsAcceptor ? acceptor.lastRefusal() : null;
    return refusal == null
        ? new GroupUnavailableException(message)
        : new DistributedConfigurationException(message + " A rank was turned away: " + refusal);
  }
}
