package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.config.ElasticLayout;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.rendezvous.Introductions;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Threads;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A process's membership of an elastic group, from joining to leaving. The protocol runs by itself,
 * but a generation is linked only when the application asks for it. A member whose application has
 * stopped asking leaves, or it would keep the others waiting for ever.
 */
public final class ElasticMember implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(ElasticMember.class);
  private static final Duration CLOSE_LIMIT = Duration.ofSeconds(12);

  /** How long a process that has never had a place stays, if the application stops asking. */
  private static final Duration NEWCOMERS_ABSENCE_LIMIT = Duration.ofSeconds(2);

  private final GroupSettings settings;
  private final ElasticLayout layout;
  private final String memberId;
  private final ProtocolStatus status;
  private final Tenure tenure = new Tenure();
  private final CountDownLatch released = new CountDownLatch(1);
  private final CompletableFuture<@Nullable Void> closedSignal = new CompletableFuture<>();

  // Guarded by this.
  private @Nullable MemberRuntime runtime;
  private @Nullable LinkedGeneration current;
  private boolean asking;
  private @Nullable Deadline absenceLimit;
  private @Nullable String crash;
  private boolean closed;

  /** One that does nothing until it is first asked for a generation. */
  public ElasticMember(GroupSettings settings, ElasticLayout layout, String memberId) {
    this.settings = settings;
    this.layout = layout;
    this.memberId = memberId;
    status = new ProtocolStatus(settings, layout);
  }

  /**
   * Waits for a place in a generation that it has not been in, and links with the others. One
   * thread at a time; an interrupt cancels it.
   *
   * @param onDelay hears why the group is down, while this goes on waiting
   * @return empty if this member has left
   */
  public Optional<Communicator> nextGeneration(
      CallStatistics statistics, Consumer<DistributedException> onDelay) {
    synchronized (this) {
      if (closed) {
        return Optional.empty();
      }
      asking = true;
    }
    try {
      return Optional.of(form(open(), statistics, onDelay).communicator());
    } catch (DistributedConfigurationException e) {
      if (!hasServed()) {
        close();
      }
      throw e;
    } finally {
      synchronized (this) {
        asking = false;
        absenceLimit =
            current == null || !current.isUp()
                ? Deadline.after(current == null ? NEWCOMERS_ABSENCE_LIMIT : settings.timeout())
                : null;
      }
    }
  }

  /**
   * For health: {@code member-id}, {@code place}, why it does not work in {@code forming}, and any
   * problem of the {@code store}.
   */
  public Map<String, String> details(boolean works) {
    Map<String, String> details = new LinkedHashMap<>();
    details.put("member-id", memberId);
    details.put("place", works ? "member" : isSpare() ? "spare" : "joining");
    if (!works) {
      details.put("forming", status.waitReason().description());
    }
    JoinWaitReason storeProblem = status.storeProblem();
    if (storeProblem != null) {
      details.put("store", storeProblem.description());
    }
    return details;
  }

  public String id() {
    return memberId;
  }

  public boolean isSpare() {
    return status.waitReason().kind() == JoinWaitReason.Kind.SPARE;
  }

  /** Runs the action once this member has left, or at once if it has. */
  @SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for the action.
  public void whenClosed(Runnable action) {
    closedSignal.thenRun(action);
  }

  /**
   * For tests: makes {@link #close} look to the others like the death of this process. The message
   * follows its name.
   */
  public synchronized void crashOnClose(String message) {
    crash = message;
  }

  /** Says goodbye, and frees the port and every thread. Idempotent and bounded in time. */
  @Override
  public void close() {
    if (markClosed()) {
      release();
    }
    Deadline.after(CLOSE_LIMIT).awaitUninterruptibly(released);
  }

  /** The application is done with that generation, so it is not merely busy between calls. */
  synchronized void handedBack(LinkedGeneration group) {
    if (group.equals(current)) {
      absenceLimit = Deadline.after(settings.timeout());
    }
  }

  private MemberRuntime open() {
    synchronized (this) {
      if (runtime != null) {
        return runtime;
      }
    }
    MemberRuntime opened =
        MemberRuntime.open(settings, layout, memberId, this::follow, this::failGeneration);
    synchronized (this) {
      if (!closed) {
        runtime = opened;
        return opened;
      }
    }
    opened.close(/* orderly= */ true, () -> {});
    throw left();
  }

  /** Tries for {@code call-timeout}, since a member that is busy between calls is late to link. */
  private LinkedGeneration form(
      MemberRuntime opened, CallStatistics statistics, Consumer<DistributedException> onDelay) {
    Deadline patience = Deadline.after(settings.callTimeout());
    while (true) {
      // Whether it may link the next generation depends on what it has done in the last.
      opened.driver().catchUp();
      Standing place = status.awaitPlace(onDelay);
      Generation next = place.generation();
      Introductions introductions = new Introductions(settings, tenure.lastSession());
      tenure.linking(next);
      Deadline attemptEnds = Deadline.after(settings.formTimeout());
      try {
        Communicator links =
            opened.link(next, introductions, statistics, wait -> status.guard(next, wait));
        return install(opened, next, tenure.linked(place, introductions.lastSessions()), links);
      } catch (ProtocolStatus.Overtaken e) {
        log.debug("Generation {} was replaced before it had linked", next.number());
      } catch (GroupUnavailableException e) {
        if (!attemptEnds.hasPassed() || patience.hasPassed()) {
          throw e;
        }
        onDelay.accept(e);
      }
    }
  }

  private LinkedGeneration install(
      MemberRuntime opened, Generation generation, long since, Communicator links) {
    LinkedGeneration group =
        new LinkedGeneration(this, generation, since, links, settings.callTimeout());
    status.linked(generation);
    opened.driver().report(group::reportLink);
    links.whenDown(() -> opened.driver().report(group::reportEnd));
    synchronized (this) {
      if (!closed) {
        current = group;
        return group;
      }
    }
    links.close();
    throw left();
  }

  private void follow(Participant participant) {
    LinkedGeneration group;
    boolean abandoned;
    synchronized (this) {
      group = current;
      if (absenceLimit == null && group != null && !group.isUp()) {
        absenceLimit = Deadline.after(settings.callTimeout());
      }
      abandoned = !asking && absenceLimit != null && absenceLimit.hasPassed() && runtime != null;
    }
    if (group != null) {
      group.reportWork(participant);
    }
    Standing standing = participant.standing();
    status.update(standing);
    if (group != null) {
      group.follow(standing.generation(), participant.closers());
    }
    if (abandoned && markClosed()) {
      log.info("{} leaves the group, as the application has not asked for a generation", memberId);
      // Not on this thread, the driver's, whose end it waits for.
      Threads.CALLBACKS.execute(this::release);
    }
  }

  private void failGeneration(Throwable error) {
    Threads.report(error);
    LinkedGeneration group;
    synchronized (this) {
      group = current;
    }
    if (group != null) {
      group.communicator().abort(error);
    }
  }

  private synchronized boolean hasServed() {
    return current != null;
  }

  private synchronized boolean markClosed() {
    boolean first = !closed;
    closed = true;
    return first;
  }

  private void release() {
    MemberRuntime opened;
    LinkedGeneration group;
    String crashMessage;
    synchronized (this) {
      opened = runtime;
      group = current;
      crashMessage = crash;
    }
    try {
      status.close();
      if (opened != null) {
        opened.close(crashMessage == null, () -> end(group, crashMessage));
      }
    } finally {
      released.countDown();
      closedSignal.complete(null);
    }
  }

  private static void end(@Nullable LinkedGeneration group, @Nullable String crashMessage) {
    if (group != null) {
      Communicator links = group.communicator();
      if (crashMessage != null) {
        links.abort(links.rank(), links.nameOf(links.rank()) + " " + crashMessage);
      }
      links.disconnect();
    }
  }

  static GroupClosedException left() {
    return new GroupClosedException("this process has left the elastic group");
  }
}
