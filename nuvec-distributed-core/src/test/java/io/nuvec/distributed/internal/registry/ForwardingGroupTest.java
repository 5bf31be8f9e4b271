package io.nuvec.distributed.internal.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nuvec.distributed.Combiner;
import io.nuvec.distributed.DType;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.collective.CallStatistics;
import io.nuvec.distributed.internal.collective.FunnelGroup;
import io.nuvec.distributed.internal.group.ConnectedGroup;
import io.nuvec.distributed.internal.group.FormedGroup;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Finds the calls by reflection, so that one added to {@link Group} cannot be forgotten. */
class ForwardingGroupTest {
  private final FormedGroup alone = ConnectedGroup.alone(1, new CallStatistics());
  private final List<Object> seen = new ArrayList<>();

  static Stream<Method> calls() {
    Set<String> others =
        Set.of("rank", "size", "members", "generation", "current", "health", "close", "abort");
    return Stream.of(Group.class.getMethods()).filter(m -> !others.contains(m.getName()));
  }

  @ParameterizedTest
  @MethodSource("calls")
  void aRefusalAtTheGateIsNoted(Method call) {
    alone.close();

    Throwable thrown = failureOf(call, alone);

    assertThat(thrown).isInstanceOf(GroupClosedException.class);
    assertThat(seen).containsExactly(alone, thrown);
  }

  @ParameterizedTest
  @MethodSource("calls")
  void aFailureInTheCallIsNoted(Method call) {
    DistributedException failure = new DistributedException("injected");
    FunnelGroup failing =
        (FunnelGroup)
            Proxy.newProxyInstance(
                Group.class.getClassLoader(),
                new Class<?>[] {FunnelGroup.class},
                (proxy, method, arguments) -> {
                  if (method.getName().matches("run|submit")) {
                    throw failure;
                  }
                  return method.invoke(alone, arguments);
                });

    assertThat(failureOf(call, failing)).isSameAs(failure);
    assertThat(seen).hasSize(2).endsWith(failure).first().isSameAs(failing);
  }

  private Throwable failureOf(Method call, FunnelGroup target) {
    Class<?>[] types = call.getParameterTypes();
    Object[] arguments =
        IntStream.range(0, types.length).mapToObj(i -> argument(types[i], i)).toArray();
    return catchThrowable(() -> call.invoke(new Forwarder(target), arguments)).getCause();
  }

  private static Object argument(Class<?> type, int position) {
    if (type.isArray()) {
      return Array.newInstance(type.getComponentType(), 1);
    }
    Combiner combiner = (lower, higher) -> {};
    Consumer<Group> work = Group::barrier;
    return Stream.of(
            TypedBuffer.of(new int[position]),
            ReduceOp.MAX,
            DType.BFLOAT16,
            List.of(),
            work,
            combiner)
        .filter(type::isInstance)
        .findFirst()
        .orElse(position);
  }

  private final class Forwarder extends ForwardingGroup {
    private final FunnelGroup target;

    Forwarder(FunnelGroup target) {
      this.target = target;
    }

    @Override
    FunnelGroup target() {
      return target;
    }

    @Override
    DistributedException failed(FunnelGroup failed, DistributedException thrown) {
      seen.add(failed);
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
    public void abort(Throwable cause) {}

    @Override
    public void close() {}
  }
}
