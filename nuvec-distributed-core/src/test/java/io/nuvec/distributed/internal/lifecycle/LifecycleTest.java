package io.nuvec.distributed.internal.lifecycle;

import static io.nuvec.distributed.support.PairOfRanks.PATIENCE;
import static io.nuvec.distributed.support.PairOfRanks.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.Layout;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.group.Solo;
import io.nuvec.distributed.internal.lifecycle.Lifecycle.Phase;
import io.nuvec.distributed.support.Child;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongFunction;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class LifecycleTest {
  private static final GroupConfig ONE_RANK =
      GroupConfig.builder().rank(0).ringHosts("127.0.0.1:1").build();

  @AutoClose private final ScriptedCache cache = new ScriptedCache();
  private final Lifecycle lifecycle = cache.lifecycle();
  private final Generations group = new Generations(cache);

  @Test
  void aFailureLeadsThroughDownToTheNextGeneration() {
    cache.loop().follow(true);
    assertThat(phase()).isEqualTo(Phase.FORMING);
    assertThat(lifecycle.state().isChanging()).isFalse();

    Group first = form(Solo::new);
    assertThat(phase()).isEqualTo(Phase.UP);
    first.close();
    assertThat(phase()).isEqualTo(Phase.DOWN);
    assertThat(form(Solo::new).generation()).isEqualTo(2);

    AtomicInteger closes = new AtomicInteger();
    group.observe(
        new GroupObserver() {
          @Override
          public void closed() {
            closes.incrementAndGet();
          }
        });
    group.close();
    group.close();
    assertThat(phase()).isEqualTo(Phase.CLOSED);
    assertThat(lifecycle.failures()).isOne();
    assertThat(closes).hasValue(1);
  }

  @Test
  void aSupersededGenerationIsNoFailureAndIsReplacedEvenWithoutReform() {
    cache.loop().follow(false);
    form(number ->
            new Solo(number) {
              @Override
              public boolean isSuperseded() {
                return true;
              }
            })
        .close();
    assertThat(lifecycle.state().isChanging()).isTrue();

    cache.script.add(throwing(new GroupUnavailableException("too few members")));
    soon().until(() -> phase() == Phase.DOWN);
    assertThat(group.health().details()).containsEntry("forming", "too few members");

    assertThat(form(Solo::new).generation()).isEqualTo(2);
    assertThat(lifecycle.failures()).isZero();
  }

  @Test
  void anErrorWhileFormingShowsInHealthAndFormingGoesOn() {
    cache.loop().follow(true);
    cache.script.add(throwing(new OutOfMemoryError("injected")));

    soon().until(() -> group.health().toString().contains("OutOfMemoryError: injected"));
    assertThat(form(Solo::new).health().isUp()).isTrue();
  }

  @Test
  void aGenerationIsReplacedEvenIfWordOfItsFailureIsLost() {
    cache.loop().follow(true);
    form(number ->
            new Solo(number) {
              @Override
              public void whenDown(Runnable action) {}
            })
        .close();

    assertThat(group.health().isUp()).isFalse();
    assertThat(form(Solo::new).generation()).isEqualTo(2);
    assertThat(lifecycle.failures()).isOne();
  }

  @Test
  void aGroupThatCannotBeInstalledIsReleased() {
    cache.loop().follow(true);
    AtomicBoolean released = new AtomicBoolean();
    cache.script.add(
        number -> {
          Communicator formed =
              new Solo(number) {
                @Override
                public long generation() {
                  throw new OutOfMemoryError("injected");
                }
              };
          formed.whenReleased(() -> released.set(true));
          return formed;
        });

    soon().untilTrue(released);
    assertThat(form(Solo::new).health().isUp()).isTrue();
  }

  @Test
  void callersThatShareAFailedAttemptEachGetAnExceptionWithTheirOwnTrace() {
    FormingLoop.Attempt first = request();
    FormingLoop.Attempt second = request();
    GroupUnavailableException shared = new GroupUnavailableException("rank 1 is missing");
    StackTraceElement[] trace = shared.getStackTrace();
    cache.script.add(throwing(shared));

    Throwable one = awaitAsOne(first);
    Throwable other = awaitAsOther(second);

    assertThat(List.of(one, other))
        .allSatisfy(e -> assertThat(e).hasSameClassAs(shared).hasMessage(shared.getMessage()));
    assertThat(one).hasStackTraceContaining("awaitAsOne");
    assertThat(other).hasStackTraceContaining("awaitAsOther");
    assertThat(shared.getStackTrace()).isEqualTo(trace);
  }

  @Test
  void itFormsAgainAfterTheHeapWasFull() throws Exception {
    List<String> command = Child.java(FillsTheHeap.class);
    command.add(1, "-Xmx16m");
    try (Child child = Child.start(command, Map.of())) {
      child.awaitLine("up again in generation 2", PATIENCE);
    }
  }

  /** The heap is full while forming runs, fails, is reported and is tried again. */
  static final class FillsTheHeap {
    static volatile boolean full;
    static volatile Object[] ballast;

    public static void main(String[] arguments) throws InterruptedException {
      Generations generations =
          new Generations(
              new GroupCache(() -> ONE_RANK) {
                @Override
                Communicator form(GroupConfig config, Layout layout, long previous) {
                  if (previous == 1 && !full) {
                    fill();
                  }
                  return Communicator.alone(previous + 1, statistics());
                }
              });
      generations.start(true, true);
      Group group = generations.handle();
      Thread.sleep(1); // Links the call while there is memory for that.
      Communicator.behind(group.current(PATIENCE)).close();
      while (!full) {
        Thread.sleep(10);
      }
      Thread.sleep(1000);
      ballast = null;
      System.out.println("up again in generation " + group.current(PATIENCE).generation());
    }

    private static void fill() {
      try {
        Thread.sleep(200); // For the main thread to leave close, which allocates.
      } catch (InterruptedException e) {
        throw new AssertionError(e);
      }
      for (int size = 1 << 16; size > 0; ) {
        try {
          Object[] next = new Object[size];
          next[0] = ballast;
          ballast = next;
        } catch (OutOfMemoryError e) {
          size /= 4;
        }
      }
      full = true;
    }
  }

  private FormingLoop.Attempt request() {
    return cache.loop().request(Backend.RING, () -> cache.form(ONE_RANK, null, 0), formed -> {});
  }

  private static Throwable awaitAsOne(FormingLoop.Attempt attempt) {
    return catchThrowable(attempt::await);
  }

  private static Throwable awaitAsOther(FormingLoop.Attempt attempt) {
    return catchThrowable(attempt::await);
  }

  private Phase phase() {
    return lifecycle.state().phase();
  }

  private Group form(LongFunction<Communicator> step) {
    cache.script.add(step);
    return lifecycle.awaitUp(PATIENCE).handle();
  }

  private static LongFunction<Communicator> throwing(RuntimeException failure) {
    return number -> {
      throw failure;
    };
  }

  private static LongFunction<Communicator> throwing(Error failure) {
    return number -> {
      throw failure;
    };
  }

  /** Each attempt waits for the test's next step, which is given a new group of one. */
  private static final class ScriptedCache extends GroupCache {
    final BlockingQueue<LongFunction<Communicator>> script = new LinkedBlockingQueue<>();

    ScriptedCache() {
      super(() -> ONE_RANK);
    }

    @Override
    Communicator form(GroupConfig config, Layout layout, long previousGeneration) {
      try {
        return script.take().apply(previousGeneration + 1);
      } catch (InterruptedException e) {
        throw new GroupUnavailableException("cancelled", e);
      }
    }
  }
}
