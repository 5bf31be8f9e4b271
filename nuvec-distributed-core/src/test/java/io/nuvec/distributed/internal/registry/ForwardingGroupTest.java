package io.nuvec.distributed.internal.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Finds the calls by reflection, so that one added to {@link Group} cannot be forgotten. */
class ForwardingGroupTest {
  private final DistributedException failure = new DistributedException("injected");
  private final List<Object> seen = new ArrayList<>();

  static Stream<Method> calls() {
    Set<String> others = Set.of("rank", "size", "generation", "current", "health", "close");
    return Stream.of(Group.class.getMethods()).filter(m -> !others.contains(m.getName()));
  }

  @ParameterizedTest
  @MethodSource("calls")
  void theSameMethodGetsTheSameArgumentsAndItsFailureIsNoted(Method call) {
    Class<?>[] types = call.getParameterTypes();
    List<Object> arguments =
        IntStream.range(0, types.length).mapToObj(i -> argument(types[i], i)).toList();

    assertThatThrownBy(() -> call.invoke(new ToRecorder(), arguments.toArray()))
        .cause()
        .isSameAs(failure);
    assertThat(seen).containsExactly(call, arguments, failure);
  }

  private static Object argument(Class<?> type, int position) {
    if (type.isArray()) {
      return Array.newInstance(type.getComponentType(), 1);
    }
    return Stream.of(TypedBuffer.of(new int[position]), ReduceOp.MAX, List.of())
        .filter(type::isInstance)
        .findFirst()
        .orElse(position);
  }

  private final class ToRecorder extends ForwardingGroup {
    @Override
    Group target() {
      return (Group)
          Proxy.newProxyInstance(
              Group.class.getClassLoader(),
              new Class<?>[] {Group.class},
              (proxy, method, arguments) -> {
                seen.add(method);
                seen.add(arguments == null ? List.of() : List.of(arguments));
                throw failure;
              });
    }

    @Override
    DistributedException failed(Group target, DistributedException thrown) {
      seen.add(thrown);
      return thrown;
    }

    @Override
    public int rank() {
      return 0;
    }

    @Override
    public int size() {
      return 1;
    }

    @Override
    public long generation() {
      return 1;
    }

    @Override
    public Group current(Duration wait) {
      return this;
    }

    @Override
    public GroupHealth health() {
      return GroupHealth.up();
    }

    @Override
    public void close() {}
  }
}
