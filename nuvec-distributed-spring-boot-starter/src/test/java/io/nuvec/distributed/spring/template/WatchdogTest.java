package io.nuvec.distributed.spring.template;

import static io.nuvec.distributed.spring.Instances.eventually;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class WatchdogTest {
  @AutoClose private final Watchdog watchdog = new Watchdog();
  private final AtomicInteger ticks = new AtomicInteger();

  @Test
  void itSleepsWhileThereIsNoDeadlineAndAnAlertWakesIt() {
    AtomicReference<Thread> thread = new AtomicReference<>();
    watchdog.start();
    watchdog.watch(
        now -> {
          thread.set(Thread.currentThread());
          return ticks.incrementAndGet() < 0;
        });
    eventually()
        .until(() -> thread.get() != null && thread.get().getState() == Thread.State.WAITING);
    int before = ticks.get();

    watchdog.alert();

    eventually().until(() -> ticks.get() > before);
  }

  @Test
  void aTickThatRunsOutOfMemoryIsNotTheLast() {
    watchdog.start();
    watchdog.watch(
        now -> {
          if (ticks.incrementAndGet() == 1) {
            throw new OutOfMemoryError("injected");
          }
          return true;
        });

    eventually().until(() -> ticks.get() > 1);
  }
}
