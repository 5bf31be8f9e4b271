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
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** All the waiting of one forming: it sleeps, logs who is awaited, and ends at the time limit. */
public final class FormingWait implements Closeable {
  private static final Logger log = LoggerFactory.getLogger(FormingWait.class);
  private static final Duration LOG_INTERVAL = Duration.ofSeconds(5);
  private static final long LONGEST_PAUSE_MILLIS = 200;

  private final GroupSettings settings;
  private final Level level;
  private final Deadline deadline;
  private final SharedSelector selector;
  private Deadline nextLog = Deadline.after(LOG_INTERVAL);
  private @Nullable Acceptor listener;
  private boolean ownsListener;
  private @Nullable Supplier<WaitReason> lastAwaited;
  private @Nullable WaitReason earlierObstacle;
  private final List<Runnable> furtherChecks = new ArrayList<>();

  /** A side group logs quietly, since ranks outside Spring never join one. */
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

  /** From now on, each connection that the listener accepts ends a pause. */
  public void follow(Acceptor followed) {
    listener = followed;
    followed.addFollower(this);
  }

  /** The listener was opened for this forming, so a rank that it refuses was meant to join. */
  void own(Acceptor opened) {
    follow(opened);
    ownsListener = true;
  }

  Duration limit() {
    return settings.formTimeout();
  }

  /** From now on, forming also ends with whatever this throws. */
  public void alsoCheck(Runnable check) {
    furtherChecks.add(check);
  }

  /**
   * Keeps what is awaited right now for the error. For an attempt that is called off: the ranks run
   * out of time one by one, and the first to go must not hide what all were waiting for.
   */
  public void rememberObstacle() {
    earlierObstacle = lastAwaited == null ? null : lastAwaited.get();
  }

  /** For a dial: the limit given, or the end of forming if that is sooner. */
  public Deadline within(Duration limit) {
    Duration left = Duration.ofMillis(deadline.millisLeftAtLeastOne());
    return Deadline.after(left.compareTo(limit) < 0 ? left : limit);
  }

  /** Throws if forming is out of time, was interrupted, or has lost its listener. */
  public void check(Supplier<WaitReason> awaited) {
    if (Thread.currentThread().isInterrupted()) {
      throw new GroupClosedException("forming was interrupted");
    }
    lastAwaited = awaited;
    furtherChecks.forEach(Runnable::run);
    if (listener != null && listener.isClosed()) {
      throw new GroupUnavailableException("the rank stopped listening while a group was forming");
    }
    if (listener != null && ownsListener) {
      listener.checkVersions();
    }
    if (deadline.hasPassed()) {
      throw timedOut(awaited.get());
    }
    if (nextLog.hasPassed()) {
      nextLog = Deadline.after(LOG_INTERVAL);
      WaitReason now = awaited.get();
      log.atLevel(level).log("Still forming: {} yet ({})", now.what(), now.why());
    }
  }

  /** Checks, then sleeps until something may have changed, 200 ms at most. */
  public void pause(Supplier<WaitReason> awaited, @Nullable Connection... watched) {
    check(awaited);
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
    if (listener != null) {
      listener.removeFollower(this);
    }
  }

  private DistributedException timedOut(WaitReason awaited) {
    String setting = settings.formTimeout().equals(settings.timeout()) ? "timeout" : "form-timeout";
    String message =
        "%s within %s (%s). %s, or raise nuvec.distributed.%s."
            .formatted(
                awaited.what(),
                Deadline.describe(settings.formTimeout()),
                awaited.why(),
                awaited.wayOut(),
                setting);
    if (earlierObstacle != null && !earlierObstacle.what().equals(awaited.what())) {
      message +=
          " In an earlier attempt, %s (%s). %s."
              .formatted(earlierObstacle.what(), earlierObstacle.why(), earlierObstacle.wayOut());
    }
    String refusal = listener != null && ownsListener ? listener.lastRefusal() : null;
    return refusal == null
        ? new GroupUnavailableException(message)
        : new DistributedConfigurationException(message + " A rank was turned away: " + refusal);
  }
}
