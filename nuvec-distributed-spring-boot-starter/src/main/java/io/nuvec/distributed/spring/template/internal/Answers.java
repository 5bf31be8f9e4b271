package io.nuvec.distributed.spring.template.internal;

import static java.util.Objects.requireNonNull;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.internal.util.MemberNames;
import io.nuvec.distributed.spring.template.InvocationTimeoutException;
import io.nuvec.distributed.spring.template.ListenerFailedException;
import io.nuvec.distributed.spring.template.RankResult;
import io.nuvec.distributed.spring.template.internal.Answer.Outcome;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The ranks' answers to one invocation, as they come in, and what they mean for its caller. */
final class Answers {
  private final long startedAt = System.nanoTime();
  private final Invocation invocation;
  private final @Nullable Request caller;
  private final MemberNames names;
  private final @Nullable Answer[] byRank;
  private int missing;
  private boolean causeIsKnown;

  /** Only the caller's rank has a {@code caller}. */
  Answers(Invocation invocation, @Nullable Request caller, int ranks, MemberNames names) {
    this.names = names;
    this.invocation = invocation;
    this.caller = caller;
    byRank = new Answer[ranks];
    missing = ranks;
  }

  String listener() {
    return invocation.listener();
  }

  long elapsedNanos() {
    return System.nanoTime() - startedAt;
  }

  synchronized void add(int rank, Answer answer) {
    byRank[rank] = answer;
    missing--;
    causeIsKnown |= answer.outcome().isCause();
  }

  synchronized Answer of(int rank) {
    return Objects.requireNonNullElseGet(byRank[rank], () -> Answer.late(Outcome.SLOW));
  }

  synchronized boolean areComplete() {
    return missing == 0;
  }

  boolean allReturned() {
    return areComplete() && of(worstRank()).outcome() == Outcome.RETURNED;
  }

  /**
   * Ends the request if no later answer could change what the caller is told. A failure waits for
   * the caller's own rank, whose exception makes the best cause.
   *
   * @param difference how the calls of listeners that have all ended differed, if they did
   */
  void review(@Nullable String difference) {
    if (caller == null) {
      return;
    }
    boolean settles = invocation.results() == Results.SETTLED;
    if (!areComplete()) {
      if (!settles && hasFailed()) {
        conclude();
      }
    } else if (difference != null && !settles && allReturned()) {
      caller.fail(new CallMismatchException(Failures.failed(listener(), difference)));
    } else {
      conclude();
    }
  }

  /** Ends the request. A rank that has not answered counts as slow. */
  void conclude() {
    if (caller != null && !caller.hasEnded()) {
      verdictFor(caller).run();
    }
  }

  /** Under one lock, since answers may still arrive while the caller's thread gives up. */
  private synchronized Runnable verdictFor(Request request) {
    DistributedException failure =
        invocation.results() == Results.SETTLED ? null : errorOf(worstRank(), slowRanks());
    if (failure != null) {
      return () -> request.fail(failure);
    }
    List<RankResult<Payload>> results =
        invocation.results().areShared()
            ? IntStream.range(0, byRank.length).mapToObj(this::resultOf).toList()
            : List.of(resultOf(invocation.origin()));
    return () -> request.succeed(results);
  }

  private synchronized boolean hasFailed() {
    return causeIsKnown && byRank[invocation.origin()] != null;
  }

  private int worstRank() {
    int worst = invocation.origin();
    for (int rank = 0; rank < byRank.length; rank++) {
      worst = of(rank).outcome().compareTo(of(worst).outcome()) < 0 ? rank : worst;
    }
    return worst;
  }

  private RankResult<Payload> resultOf(int rank) {
    DistributedException error =
        errorOf(rank, of(rank).outcome() == Outcome.WAITING ? slowRanks() : List.of(rank));
    return error == null
        ? RankResult.success(rank, of(rank).result())
        : RankResult.failure(rank, error);
  }

  private @Nullable DistributedException errorOf(int rank, List<Integer> slow) {
    Answer answer = of(rank);
    String message = answer.why().isEmpty() ? "" : Failures.failed(listener(), answer.why());
    return switch (answer.outcome()) {
      case RETURNED -> null;
      case THREW -> new ListenerFailedException(rank, answer.why(), answer.thrown());
      case DIFFERED -> new CallMismatchException(message);
      case ABORTED, CALL_FAILED ->
          answer.culprit() == Answer.NOBODY
              ? new DistributedException(message)
              : new PeerFailedException(
                  answer.culprit(), names.idOf(answer.culprit()), message, null);
      case SLOW -> timeout(slow, "");
      case BUSY -> timeout(slow, ", where an earlier invocation is still running");
      case WAITING ->
          timeout(
              slow.isEmpty() ? List.of(rank) : slow,
              ", while " + names.of(rank) + " was in a call");
    };
  }

  private List<Integer> slowRanks() {
    return IntStream.range(0, byRank.length)
        .filter(rank -> of(rank).outcome() == Outcome.SLOW || of(rank).outcome() == Outcome.BUSY)
        .boxed()
        .toList();
  }

  private InvocationTimeoutException timeout(List<Integer> ranks, String detail) {
    String who = names.of(ranks);
    // A member that runs answers at the deadline. So an answer is missing only if the rounds stand
    // still, and that may be another member's doing.
    boolean stalled = caller != null && ranks.stream().anyMatch(rank -> byRank[rank] == null);
    return new InvocationTimeoutException(
        stalled
            ? Failures.stalled(listener(), who, requireNonNull(caller).holdUp())
            : Failures.overran(listener(), who + detail),
        true);
  }
}
