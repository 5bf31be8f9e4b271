package io.nuvec.distributed.spring.internal;

import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.util.Deadline;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How far the application has got with a new generation. This member is <em>prepared</em> once its
 * listeners of {@code GroupFormedEvent} have returned, and the generation is <em>ready</em> once
 * all members are. The publisher of events knows the first, and the template finds out the second.
 */
public final class Preparation {
  /** Frames that stand between the publisher and a listener's own method. */
  private static final Pattern PLUMBING =
      Pattern.compile("^(org\\.springframework|java|jdk)\\.|\\$\\$");

  /** Keeps a listener that always throws from forming generations without pause. */
  private static final long RETRY_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private static final Duration LONGEST_WAIT = Duration.ofDays(36_525);

  private final @Nullable Consumer<Communicator> onReady;
  private final AtomicReference<@Nullable Communicator> lastReady = new AtomicReference<>();
  private volatile @Nullable Runnable onPrepared;
  private volatile @Nullable Communicator prepared;
  private volatile @Nullable Thread publishing;
  private volatile boolean servesRequests;
  private volatile @Nullable Throwable stumbledOver;

  /**
   * With null there are no events, as for a group of the application's own, so it is always
   * prepared.
   */
  public Preparation(@Nullable Consumer<Communicator> onReady) {
    this.onReady = onReady;
  }

  /** Runs the listeners of an event that later generations wait for. One thread at a time. */
  public <T> T publish(Supplier<T> listeners) {
    publishing = Thread.currentThread();
    try {
      return listeners.get();
    } finally {
      publishing = null;
    }
  }

  /**
   * A listener has thrown, and may have left the state half moved. If requests would run on it, the
   * generation fails, and all members prepare the next. An elastic group soon leaves out a member
   * that keeps failing it.
   */
  public void failed(Communicator group, Throwable thrown) {
    if (servesRequests && group.canOpenChild()) {
      if (group.isUp()) {
        stumbledOver = thrown;
        LockSupport.parkNanos(RETRY_PAUSE_NANOS);
        stumbledOver = null;
      }
      group.abort(
          group.rank(),
          "a listener of GroupFormedEvent on " + group.nameOf(group.rank()) + " threw " + thrown);
    } else {
      prepared(group);
    }
  }

  /** For the template, if the application has listeners. */
  public void servesRequests() {
    servesRequests = true;
  }

  /**
   * Some member has no template to tell through. Where no request depends on it, the others go
   * ahead.
   */
  public void othersDoNotAnswer(Communicator group) {
    if (!servesRequests && isPrepared(group)) {
      ready(group);
    }
  }

  /** Notes that this member is prepared. If nobody asks the others, that makes it ready. */
  public void prepared(Communicator group) {
    prepared = group;
    wakeWaiters();
    Runnable tellOthers = onPrepared;
    if (tellOthers != null && group.canOpenChild()) {
      tellOthers.run();
    } else {
      ready(group);
    }
  }

  /** For the template, which from now on calls {@link #ready}. */
  public void onPrepared(Runnable tellOthers) {
    onPrepared = tellOthers;
  }

  /** Only the first call for a generation counts. */
  public void ready(Communicator group) {
    if (onReady != null && !group.equals(lastReady.getAndSet(group))) {
      onReady.accept(group);
    }
  }

  public boolean isPrepared(Communicator group) {
    return onReady == null || group.equals(prepared);
  }

  /**
   * Returns once this member is prepared for that generation, or it is down. Otherwise it throws as
   * {@code current} does.
   */
  public void awaitPrepared(Communicator group, Duration wait) {
    BooleanSupplier over = () -> isPrepared(group) || !group.isUp();
    if (over.getAsBoolean()) {
      return;
    }
    group.whenDown(this::wakeWaiters);
    try {
      synchronized (this) {
        Deadline.after(Collections.min(List.of(wait, LONGEST_WAIT))).awaitOn(this, over);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new GroupClosedException("interrupted while waiting for the group", e);
    }
    if (!over.getAsBoolean()) {
      throw new GroupUnavailableException(
          "the listeners of GroupFormedEvent are still at work on the new generation");
    }
  }

  public boolean isPublishingOnThisThread() {
    return Thread.currentThread().equals(publishing);
  }

  /**
   * The event listener that runs now, such as {@code com.example.Model.resync}. Spring does not
   * tell, but the stack does.
   */
  public String runningListener() {
    if (stumbledOver != null) {
      return "one that threw " + stumbledOver;
    }
    Thread thread = publishing;
    List<StackTraceElement> frames =
        Arrays.asList(thread == null ? new StackTraceElement[0] : thread.getStackTrace());
    Collections.reverse(frames);
    return frames.stream()
        .dropWhile(frame -> !frame.getClassName().startsWith("org.springframework."))
        .filter(frame -> !PLUMBING.matcher(frame.getClassName()).find())
        .findFirst()
        .map(frame -> frame.getClassName() + "." + frame.getMethodName())
        .orElse("one of them");
  }

  private synchronized void wakeWaiters() {
    notifyAll();
  }
}
