package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.util.Deadline;
import java.time.Duration;
import java.util.List;

/**
 * The ranks that a group of fixed size waits for. A rank is away for a moment whenever it begins
 * another attempt at forming, so a report counts only once it has stood for a while.
 */
final class MissingRanks implements GroupObserver {
  private static final Duration SETTLED = Duration.ofSeconds(1);

  private List<Integer> settled = List.of();
  private List<Integer> latest = List.of();
  private Deadline settledAt = Deadline.after(SETTLED);

  synchronized List<Integer> get() {
    return settled;
  }

  synchronized void report(List<Integer> ranks) {
    if (!ranks.equals(latest)) {
      latest = ranks;
      settledAt = Deadline.after(SETTLED);
    } else if (settledAt.hasPassed()) {
      settled = ranks;
    }
  }

  @Override
  public synchronized void formed(Communicator group) {
    settled = List.of();
    latest = List.of();
  }
}
