package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.engine.Call;
import io.nuvec.distributed.internal.engine.CallLog;
import io.nuvec.distributed.internal.engine.FusedLayout;
import io.nuvec.distributed.internal.util.Deadline;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds the first buffer in which the lists of two fused calls differ. A rank that sees only that
 * their digests differ spreads its list, and one that has another fails the group with the answer.
 * If none comes, the error gives the digests.
 */
final class LayoutComparison {
  private static final Duration ANSWER_LIMIT = Duration.ofSeconds(1);
  private static final int ENTRIES_PER_NOTICE = 4096;

  /** 8 MiB of notices. A difference further on is left to the digests. */
  private static final int MOST_ENTRIES = 1 << 20;

  private static final long ALL_HEARD = Long.MAX_VALUE;

  private final Wiring wiring;
  private final CallLog calls;
  private final Channel channel;
  private volatile @Nullable Question question;

  // For the node's thread alone.
  private boolean sent;
  private final Map<Integer, Long> entriesHeard = new HashMap<>();

  LayoutComparison(Wiring wiring, CallLog calls, Channel channel) {
    this.wiring = wiring;
    this.calls = calls;
    this.channel = channel;
  }

  /**
   * Starts a comparison if it can explain how these calls differ. Safe from any thread.
   *
   * @return until when an answer may come, or null if none can
   */
  synchronized @Nullable Deadline ask(Call mine, Call theirs) {
    if (!mine.differsOnlyInLayoutFrom(theirs)) {
      return null;
    }
    Question asked = question;
    if (asked == null) {
      asked = new Question(mine, Deadline.after(ANSWER_LIMIT));
      question = asked;
      channel.wake();
    }
    return asked.answerBy();
  }

  /** Spreads this rank's list, once there is a question. */
  void step() {
    Question asked = question;
    if (asked == null || sent) {
      return;
    }
    sent = true;
    entriesHeard.put(wiring.rank(), ALL_HEARD);
    long[] mine = calls.fusedLayout().entriesOf(asked.call());
    if (mine == null) {
      return;
    }
    boolean last = false;
    for (int first = 0; !last && first < MOST_ENTRIES; first += ENTRIES_PER_NOTICE) {
      int end = Math.min(mine.length, first + ENTRIES_PER_NOTICE);
      last = end == mine.length;
      List<Long> entries = Arrays.stream(mine, first, end).boxed().toList();
      Notice notice = new Notice.Layout(wiring.rank(), asked.call(), first, entries, last);
      channel.spread(notice.encode(), wiring.rank());
    }
  }

  /** Whether this is the next part of its rank's list. Parts may arrive by several paths. */
  boolean isNews(Notice.Layout part) {
    if (part.first() != entriesHeard.getOrDefault(part.rank(), 0L)) {
      return false;
    }
    entriesHeard.put(part.rank(), part.last() ? ALL_HEARD : part.first() + part.entries().size());
    return true;
  }

  /** Describes the first difference between this part and this rank's list, if there is one. */
  @Nullable String findDifference(Notice.Layout part) {
    Call call = calls.collective(part.call().number());
    long[] mine =
        call != null && call.differsOnlyInLayoutFrom(part.call())
            ? calls.fusedLayout().entriesOf(call)
            : null;
    if (call == null || mine == null) {
      return null;
    }
    List<Long> theirs = part.entries();
    // Past the end of their list, this rank's may go on.
    for (int i = 0; i < theirs.size() + (part.last() ? 1 : 0); i++) {
      long index = part.first() + i;
      String here = index < mine.length ? FusedLayout.describe(mine[(int) index]) : "missing";
      String there = i < theirs.size() ? FusedLayout.describe(theirs.get(i)) : "missing";
      if (!here.equals(there)) {
        List<String> sides =
            List.of(
                here + " on " + channel.names().of(wiring.rank()),
                there + " on " + channel.names().of(part.rank()));
        int lower = wiring.rank() < part.rank() ? 0 : 1;
        return "call %d differs between ranks: %s %d of %s is %s and %s"
            .formatted(
                call.number(),
                calls.fusedLayout().entryName(),
                index,
                call.operation(),
                sides.get(lower),
                sides.get(1 - lower));
      }
    }
    return null;
  }

  private record Question(Call call, Deadline answerBy) {}
}
