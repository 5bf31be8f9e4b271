package io.nuvec.distributed.internal.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nuvec.distributed.Combiner;
import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.engine.Operation;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Finds the calls by reflection, so that one added to {@link Group} cannot be forgotten. */
class GroupHandleTest {
  private final Communicator alone = Communicator.alone(1, new CallStatistics());
  private final List<String> seen = new ArrayList<>();

  static Stream<Method> calls() {
    Set<String> others =
        Set.of(
            "rank",
            "size",
            "members",
            "generation",
            "current",
            "health",
            "status",
            "close",
            "abort",
            "submit");
    return Stream.of(Group.class.getMethods()).filter(m -> !others.contains(m.getName()));
  }

  @ParameterizedTest
  @MethodSource("calls")
  void aRefusalAtTheGateReachesTheCaller(Method call) {
    alone.close();

    assertThat(failureOf(call)).isInstanceOf(GroupClosedException.class);
    assertThat(seen).containsExactly("enter");
  }

  @ParameterizedTest
  @MethodSource("calls")
  void everyCallLeavesAsItEnters(Method call) {
    Throwable thrown = failureOf(call);

    assertThat(thrown)
        .satisfiesAnyOf(
            none -> assertThat(none).isNull(),
            bad -> assertThat(bad).isInstanceOf(IllegalArgumentException.class));
    assertThat(seen).containsExactly("enter", "left null");
    alone.handle().barrier();
  }

  @Test
  void theSourceHearsOfAFailureInTheCall() {
    try (Trial trial = new Trial()) {
      List<Group> groups = trial.form(Rings.tcp(), 2);
      Group watched =
          watch(Communicator.behind(groups.get(0)), () -> Rings.abort(groups.get(1), "injected"));

      Throwable thrown = catchThrowable(watched::barrier);

      Trial.assertBlames(thrown, 1, "injected");
      assertThat(seen).containsExactly("enter", "left " + thrown);
    }
  }

  private Throwable failureOf(Method call) {
    Class<?>[] types = call.getParameterTypes();
    Object[] arguments = Stream.of(types).map(GroupHandleTest::argument).toArray();
    Throwable thrown = catchThrowable(() -> call.invoke(watch(alone, () -> {}), arguments));
    return thrown == null ? null : thrown.getCause();
  }

  private Group watch(Communicator target, Runnable afterEntering) {
    return new GroupHandle(
        (HandleSource)
            Proxy.newProxyInstance(
                Group.class.getClassLoader(),
                new Class<?>[] {HandleSource.class},
                (proxy, method, arguments) -> {
                  if (method.getName().equals("left")) {
                    seen.add("left " + arguments[1]);
                    return null;
                  }
                  seen.add(method.getName());
                  Calls entered = target.enter((Operation) arguments[0]);
                  afterEntering.run();
                  return entered;
                }));
  }

  private static Object argument(Class<?> type) {
    if (type.isArray()) {
      return Array.newInstance(type.getComponentType(), 1);
    }
    Combiner combiner = (lower, higher) -> {};
    return Stream.of(TypedBuffer.of(new int[1]), ReduceOp.MAX, DType.BFLOAT16, List.of(), combiner)
        .filter(type::isInstance)
        .findFirst()
        .orElse(0);
  }
}
