package io.nuvec.distributed.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.support.Ranks;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ExchangeTest {
  private final Semaphore checks = new Semaphore(0);
  private final Exchange exchange =
      new Exchange(
          List.of(List.of()), false, false, new CountingSupervisor(), new CallStatistics());

  @AfterEach
  void close() {
    exchange.close();
  }

  @Test
  void everyNudgeReachesASleeperWithoutEndingItsWait() throws Exception {
    Future<Boolean> waiting = Ranks.start(exchange::awaitActivity);
    for (int i = 0; i < 200; i++) {
      Thread.sleep(i % 3);
      checks.drainPermits();
      exchange.nudge();
      assertThat(checks.tryAcquire(10, TimeUnit.SECONDS)).isTrue();
    }
    assertThat(waiting).isNotDone();

    exchange.wake();
    assertThat(waiting.get(10, TimeUnit.SECONDS)).isFalse();
  }

  @Test
  void aNudgeBetweenCallsIsAnsweredOnceByTheNextCall() {
    exchange.nudge();
    exchange.begin(1, 0, 0);
    exchange.begin(2, 0, 0);

    assertThat(checks.availablePermits()).isOne();
  }

  private final class CountingSupervisor implements Supervisor {
    @Override
    public void checkAlive() {
      checks.release();
    }

    @Override
    public void checkWait(int peer, long nanos) {}

    @Override
    public void resumed() {}

    @Override
    public RuntimeException linkBroke(int peer, IOException cause) {
      return new UncheckedIOException(cause);
    }

    @Override
    public RuntimeException callsDiffer(int peer, Call theirs) {
      return new IllegalStateException(theirs.toString());
    }
  }
}
