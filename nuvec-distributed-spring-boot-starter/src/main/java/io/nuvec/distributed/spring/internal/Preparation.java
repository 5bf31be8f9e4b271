package io.nuvec.distributed.spring.internal;

import io.nuvec.distributed.internal.group.Communicator;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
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
  private static final long RETRY_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final @Nullable Consumer<Communicator> onReady;
  private volatile @Nullable Runnable onPrepared;
  private volatile @Nullable Communicator prepared;
  private volatile @Nullable Thread publishing;
  private volatile boolean servesRequests;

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
   * generation fails, and all members prepare the next.
   */
  public void failed(Communicator group, Throwable thrown) {
    if (servesRequests && group.canOpenChild()) {
      if (group.isUp()) {
        LockSupport.parkNanos(RETRY_PAUSE_NANOS);
      }
      group.abort(
          new IllegalStateException("a listener of GroupFormedEvent threw " + thrown, thrown));
    } else {
      prepared(group);
    }
  }

  /** For the template, if the application has listeners. */
  public void servesRequests() {
    servesRequests = true;
  }

  /** Notes that this member is prepared. If nobody asks the others, that makes it ready. */
  public void prepared(Communicator group) {
    prepared = group;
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

  /** Once for each generation at most. */
  public void ready(Communicator group) {
    if (onReady != null) {
      onReady.accept(group);
    }
  }

  public boolean isPrepared(Communicator group) {
    return onReady == null || group.equals(prepared);
  }

  public boolean isPublishingOnThisThread() {
    return Thread.currentThread().equals(publishing);
  }

  /**
   * The event listener that runs now, such as {@code com.example.Model.resync}. Spring does not
   * tell, but the stack does.
   */
  public Optional<String> runningListener() {
    Thread thread = publishing;
    List<StackTraceElement> frames =
        Arrays.asList(thread == null ? new StackTraceElement[0] : thread.getStackTrace());
    Collections.reverse(frames);
    return frames.stream()
        .dropWhile(frame -> !frame.getClassName().startsWith("org.springframework."))
        .filter(frame -> !PLUMBING.matcher(frame.getClassName()).find())
        .findFirst()
        .map(frame -> frame.getClassName() + "." + frame.getMethodName());
  }
}
