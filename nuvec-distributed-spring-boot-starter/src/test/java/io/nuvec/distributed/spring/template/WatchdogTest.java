package io.nuvec.distributed.spring.template;

import static io.nuvec.distributed.support.PairOfRanks.soon;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class WatchdogTest {
  @AutoClose private final Watchdog watchdog = new Watchdog();
  private final AtomicInteger runs = new AtomicInteger();

  @Test
  void anEarlierDeadlineIsNotHiddenByALaterOne() {
    watchdog.watch(Duration.ofDays(1).toNanos(), () -> runs.set(-1));
    watchdog.release();
    watchdog.watch(Duration.ofMillis(10).toNanos(), runs::incrementAndGet);

    soon().until(() -> runs.get() == 1);
  }

  @Test
  void anActionThatRunsOutOfMemoryIsRunAgain() {
    watchdog.watch(
        0,
        () -> {
          if (runs.incrementAndGet() == 1) {
            throw new OutOfMemoryError("injected");
          }
        });

    soon().until(() -> runs.get() == 2);
  }
}
