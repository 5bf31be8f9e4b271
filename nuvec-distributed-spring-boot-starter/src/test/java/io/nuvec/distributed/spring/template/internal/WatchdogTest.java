package io.nuvec.distributed.spring.template.internal;

import static io.nuvec.distributed.spring.Instances.eventually;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class WatchdogTest {
  private final Watchdog watchdog = new Watchdog();
  private final AtomicInteger ticks = new AtomicInteger();

  @Test
  void itStopsWhileThereIsNoDeadlineAndAnAlertStartsIt() {
    AtomicLong lastTick = new AtomicLong(System.nanoTime());

    watchdog.watch(
        now -> {
          lastTick.set(now);
          return ticks.incrementAndGet() < 0;
        });
    eventually()
        .until(() -> ticks.get() >= 100 && System.nanoTime() - lastTick.get() > 200_000_000);
    int before = ticks.get();

    watchdog.alert();

    eventually().until(() -> ticks.get() > before);
  }

  @Test
  void aTickThatRunsOutOfMemoryIsNotTheLast() {

    watchdog.watch(
        now -> {
          if (ticks.incrementAndGet() == 1) {
            throw new OutOfMemoryError("injected");
          }
          return false;
        });

    eventually().until(() -> ticks.get() > 1);
  }
}
