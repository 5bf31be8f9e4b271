package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.internal.engine.BackgroundCaller;

/**
 * A thread that sleeps as soon as it waits for another rank. Beside busy listeners a yield would
 * cost it a whole time slice, whereas a sleeper is woken ahead of them.
 */
final class SleepingCaller extends BackgroundCaller {
  SleepingCaller(Runnable task, String name) {
    super(task, name);
  }
}
