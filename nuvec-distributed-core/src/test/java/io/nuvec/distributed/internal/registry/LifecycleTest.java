package io.nuvec.distributed.internal.registry;

import static io.nuvec.distributed.support.PairOfRanks.PATIENCE;
import static io.nuvec.distributed.support.PairOfRanks.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.collective.CallStatistics;
import io.nuvec.distributed.internal.config.Layout;
import io.nuvec.distributed.internal.group.ConnectedGroup;
import io.nuvec.distributed.internal.group.FormedGroup;
import io.nuvec.distributed.internal.registry.LifecycleState.Phase;
import io.nuvec.distributed.support.Child;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class LifecycleTest {
  private static final GroupConfig ONE_RANK =
      GroupConfig.builder().rank(0).ringHosts("127.0.0.1:1").build();

  private final ScriptedSource source = new ScriptedSource();
  @AutoClose private final GroupCache cache = new GroupCache(() -> ONE_RANK, source);
  private final Lifecycle lifecycle = cache.lifecycle();
  private final RejoiningGroup group = new RejoiningGroup(cache);

  @Test
  void aFailureLeadsThroughDownToTheNextGeneration() {
    group.joinInBackground(true);
    assertThat(phase()).isEqualTo(Phase.FORMING);
    assertThat(lifecycle.state().isChangingOver()).isFalse();

    Group first = form(formed -> formed);
    assertThat(phase()).isEqualTo(Phase.UP);
    first.close();
    assertThat(phase()).isEqualTo(Phase.DOWN);
    assertThat(form(formed -> formed).generation()).isEqualTo(2);

    group.close();
    group.close();
    assertThat(phase()).isEqualTo(Phase.CLOSED);
    assertThat(lifecycle.failures()).isOne();
    assertThat(source.closes).hasValue(1);
  }

  @Test
  void aSupersededGenerationIsNoFailureAndIsReplacedEvenWithoutReform() {
    group.joinInBackground(false);
    form(formed -> overriding(formed, "isSuperseded", () -> true)).close();
    assertThat(lifecycle.state().isChangingOver()).isTrue();

    source.script.add(throwing(new GroupUnavailableException("too few members")));
    soon().until(() -> phase() == Phase.DOWN);
    assertThat(group.health().details()).containsEntry("forming", "too few members");

    assertThat(form(formed -> formed).generation()).isEqualTo(2);
    assertThat(lifecycle.failures()).isZero();
  }

  @Test
  void anErrorWhileFormingShowsInHealthAndFormingGoesOn() {
    group.joinInBackground(true);
    source.script.add(throwing(new OutOfMemoryError("injected")));

    soon().until(() -> group.health().toString().contains("OutOfMemoryError: injected"));
    assertThat(form(formed -> formed).health().isUp()).isTrue();
  }

  @Test
  void aGenerationIsReplacedEvenIfWordOfItsFailureIsLost() {
    group.joinInBackground(true);
    form(formed -> overriding(formed, "whenDown", () -> null)).close();

    assertThat(group.health().isUp()).isFalse();
    assertThat(form(formed -> formed).generation()).isEqualTo(2);
    assertThat(lifecycle.failures()).isOne();
  }

  @Test
  void aGroupThatCannotBeInstalledIsReleased() {
    group.joinInBackground(true);
    AtomicBoolean released = new AtomicBoolean();
    source.script.add(
        formed -> {
          formed.whenReleased(() -> released.set(true));
          return overriding(
              formed,
              "generation",
              () -> {
                throw new OutOfMemoryError("injected");
              });
        });

    soon().untilTrue(released);
    assertThat(form(formed -> formed).health().isUp()).isTrue();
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
      GenerationSource source =
          (config, layout, previous, statistics) -> {
            if (previous == 1 && !full) {
              fill();
            }
            return ConnectedGroup.alone(previous + 1, statistics);
          };
      Group group = new RejoiningGroup(new GroupCache(() -> ONE_RANK, source)).start(false, true);
      Thread.sleep(1); // Links the call while there is memory for that.
      group.current(PATIENCE).close();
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

  private Phase phase() {
    return lifecycle.state().phase();
  }

  private Group form(UnaryOperator<FormedGroup> step) {
    source.script.add(step);
    return group.current(PATIENCE);
  }

  private static UnaryOperator<FormedGroup> throwing(RuntimeException failure) {
    return formed -> {
      throw failure;
    };
  }

  private static UnaryOperator<FormedGroup> throwing(Error failure) {
    return formed -> {
      throw failure;
    };
  }

  private static FormedGroup overriding(FormedGroup real, String name, Callable<Object> answer) {
    return (FormedGroup)
        Proxy.newProxyInstance(
            FormedGroup.class.getClassLoader(),
            new Class<?>[] {FormedGroup.class},
            (proxy, method, arguments) -> {
              if (method.getName().equals("equals")) {
                return proxy == arguments[0];
              }
              return method.getName().equals(name) ? answer.call() : method.invoke(real, arguments);
            });
  }

  /** Each attempt waits for the test's next step, which is given a new group of one. */
  private static final class ScriptedSource implements GenerationSource {
    final BlockingQueue<UnaryOperator<FormedGroup>> script = new LinkedBlockingQueue<>();
    final AtomicInteger closes = new AtomicInteger();

    @Override
    public FormedGroup form(
        GroupConfig config, Layout layout, long previousGeneration, CallStatistics statistics) {
      try {
        return script.take().apply(ConnectedGroup.alone(previousGeneration + 1, statistics));
      } catch (InterruptedException e) {
        throw new GroupUnavailableException("cancelled", e);
      }
    }

    @Override
    public void close() {
      closes.incrementAndGet();
    }
  }
}
