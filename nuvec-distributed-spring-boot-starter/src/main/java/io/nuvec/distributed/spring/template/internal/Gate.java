package io.nuvec.distributed.spring.template.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.spring.internal.Preparation;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps requests in their queues until every member has prepared the generation, so that no
 * listener runs on state that is still being moved. Each member posts what it is busy with, or
 * nothing.
 */
public final class Gate extends Bulletin {
  private static final String TOPIC = "";

  /** How often a member that is not prepared looks which event listener it is in. */
  private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  private final Preparation preparation;
  private final Duration requestTimeout;

  private volatile @Nullable Waiting waiting;
  private volatile @Nullable Communicator opened;

  /** Until when health stays UP after the last open generation was superseded. */
  private volatile @Nullable Deadline patience;

  public Gate(Preparation preparation, Duration requestTimeout) {
    super(TOPIC);
    this.preparation = preparation;
    this.requestTimeout = requestTimeout;
    preparation.onPrepared(this::changed);
  }

  void guard(Listeners listeners) {
    if (!listeners.all().isEmpty()) {
      preparation.servesRequests();
    }
  }

  void linksDidNotComeUp(Communicator group) {
    preparation.othersDoNotAnswer(group);
  }

  /** An event listener would otherwise wait for itself. */
  boolean letsThisThreadPass() {
    return preparation.isPublishingOnThisThread();
  }

  /** For the rounds. */
  boolean admits(Request request) {
    return request.passesGate || requireNonNull(waiting).busy.isEmpty();
  }

  /** Who keeps it closed in that generation, or nothing. */
  String whyClosed(Communicator group) {
    Waiting now = waiting;
    if (now == null || !now.group.equals(group)) {
      return "the group has formed, but not every member's application has started its GroupTemplate";
    }
    String who =
        now.busy.entrySet().stream()
            .map(one -> group.nameOf(one.getKey()) + " is still in " + one.getValue())
            .collect(Collectors.joining(", and "));
    return who.isEmpty()
        ? ""
        : "requests wait for the listeners of GroupFormedEvent, and "
            + who
            + ". Move long work to GroupReadyEvent";
  }

  /**
   * Whether it has only closed for a join or a goodbye, and requests can still expect their turn.
   */
  boolean isClosedBriefly() {
    Communicator last = opened;
    Deadline until = patience;
    return last != null && last.isSuperseded() && (until == null || !until.hasPassed());
  }

  @Override
  protected byte[] greeting(Communicator group) {
    return busyWith(group).getBytes(UTF_8);
  }

  @Override
  protected void greeted(Communicator group, long meeting, Map<Integer, byte[]> greetings) {
    note(group, Map.of(), greetings);
    if (!preparation.isPrepared(group)) {
      TemplateThreads.HELPERS.execute(() -> followListeners(group));
    }
  }

  @Override
  protected byte[] news() {
    return busyWith(requireNonNull(waiting).group).getBytes(UTF_8);
  }

  @Override
  protected void heard(Map<Integer, byte[]> news) {
    Waiting before = requireNonNull(waiting);
    note(before.group, before.busy, news);
  }

  private void note(Communicator group, Map<Integer, String> before, Map<Integer, byte[]> news) {
    Map<Integer, String> busy = new TreeMap<>(before);
    news.forEach((rank, said) -> busy.put(rank, new String(said, UTF_8)));
    busy.values().removeIf(String::isEmpty);
    waiting = new Waiting(group, busy);
    if (busy.isEmpty() && !group.equals(opened)) {
      patience = null;
      opened = group;
      group.whenDown(() -> patience = Deadline.after(requestTimeout));
      preparation.ready(group);
    }
  }

  private String busyWith(Communicator group) {
    return preparation.isPrepared(group) ? "" : preparation.runningListener();
  }

  private void followListeners(Communicator group) {
    for (String told = ""; group.isUp() && !preparation.isPrepared(group); ) {
      LockSupport.parkNanos(LOOK_NANOS);
      String now = busyWith(group);
      if (!now.equals(told)) {
        told = now;
        changed();
      }
    }
  }

  /** What each member that is not prepared for that generation is busy with, by rank. */
  private record Waiting(Communicator group, Map<Integer, String> busy) {}
}
