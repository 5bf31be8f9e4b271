package io.nuvec.distributed.registry;

import static io.nuvec.distributed.support.PairOfRanks.PATIENCE;
import static io.nuvec.distributed.support.PairOfRanks.assertSumTogether;
import static io.nuvec.distributed.support.PairOfRanks.inBackground;
import static io.nuvec.distributed.support.PairOfRanks.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nuvec.distributed.CallTimeoutException;
import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.PairOfRanks;
import io.nuvec.distributed.testing.LocalMembers;
import io.nuvec.distributed.testing.LocalRanks;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The manual's loop around {@code current(wait)} goes on or ends on any group, and never spins. */
class RetryLoopTest {
  @AutoClose private final PairOfRanks pair = new PairOfRanks();
  @AutoClose private final GroupRegistry registry = new GroupRegistry(pair.config(0).build());

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFixedGroupFormsAgainWhenAskedAndItsOwnerClosesIt(boolean connect) {
    CompletableFuture<Group> peer = pair.startPeer();
    Group group = connect ? Distributed.connect(pair.config(0).build()) : registry.init();
    Group first = group.current(PATIENCE);
    first.close();
    assertSumTogether(first, peer.join());

    peer.join().close();
    soon().until(() -> !group.health().isUp());
    assertThatThrownBy(() -> group.current(Duration.ofMillis(50)))
        .isInstanceOf(GroupUnavailableException.class);
    peer = pair.startPeer();
    Group second = group.current(PATIENCE);

    assertThat(second.generation()).isEqualTo(2);
    assertSumTogether(second, peer.join());
    assertThatThrownBy(first::barrier).isInstanceOf(PeerFailedException.class);
    assertThatThrownBy(group::barrier).isInstanceOf(PeerFailedException.class);
    assertThatThrownBy(() -> retry(first, Group::barrier))
        .isInstanceOf(IllegalStateException.class);

    group.close();
    assertThatThrownBy(second::barrier).isInstanceOf(GroupClosedException.class);
    assertThatThrownBy(() -> retry(group, Group::barrier)).isInstanceOf(GroupClosedException.class);
  }

  @Test
  void closingEndsTheWaitForTheNextGenerationAndFreesThePort() {
    CompletableFuture<Group> peer = pair.startPeer();
    Group group = Distributed.connect(pair.config(0).build());
    peer.join().abort(new IllegalStateException("a bug"));
    soon().until(() -> !group.health().isUp() && !pair.rankZeroListens());
    CompletableFuture<Group> waiting = inBackground(() -> group.current(PATIENCE));
    soon().until(pair::rankZeroListens);

    group.close();

    assertThatThrownBy(waiting::join).hasCauseInstanceOf(GroupClosedException.class);
    soon().until(() -> !pair.rankZeroListens());
  }

  @Test
  void aGroupThatCannotFormAgainEndsTheLoop() {
    LocalRanks.of(2).run(group -> assertFailureEndsTheLoop(group.split(0, 0)));
    LocalRanks.of(2).run(RetryLoopTest::assertFailureEndsTheLoop);
    assertFailureEndsTheLoop(Distributed.single());
  }

  @Test
  void aCombinerThatThrowsEndsTheLoopOnItsRankAlone() {
    ArithmeticException bug = new ArithmeticException("a bug");
    Consumer<Group> work =
        group -> {
          group.allCombine(
              TypedBuffer.of(new int[1]),
              (lower, higher) -> {
                throw bug;
              });
        };
    try (LocalMembers members = LocalRanks.of(2).elastic()) {
      List<Group> both = members.members();
      CompletableFuture<Integer> other = inBackground(() -> retry(both.get(1), work));

      assertThatThrownBy(() -> retry(both.get(0), work)).isSameAs(bug);

      both.get(0).close();
      assertThat(other.join()).isOne();
    }
  }

  @Test
  void aClosedArenaEndsTheLoop() throws Exception {
    List<String> command = Child.java(SumsInAClosedArena.class);
    command.set(0, Child.java25().toString());

    try (Child child = Child.start(command, Map.of())) {
      assertThat(child.awaitExit(PATIENCE)).as(child::output).isZero();
      assertThat(child.output())
          .contains(
              "ended by java.lang.IllegalArgumentException: data lies in an Arena that is closed");
    }
  }

  static final class SumsInAClosedArena {
    public static void main(String[] arguments) throws Exception {
      Class<?> arenas = Class.forName("java.lang.foreign.Arena");
      Object arena = arenas.getMethod("ofShared").invoke(null);
      Object segment = arenas.getMethod("allocate", long.class).invoke(arena, 64L);
      Object bytes =
          Class.forName("java.lang.foreign.MemorySegment")
              .getMethod("asByteBuffer")
              .invoke(segment);
      TypedBuffer freed =
          TypedBuffer.wrap(((ByteBuffer) bytes).order(ByteOrder.LITTLE_ENDIAN), DType.FLOAT32);
      ((AutoCloseable) arena).close();

      try (LocalMembers members = LocalRanks.of(2).elastic()) {
        List<Group> both = members.members();
        CompletableFuture<Integer> other =
            inBackground(() -> retry(both.get(1), group -> group.allSum(new float[16])));
        System.out.println(
            "ended by " + catchThrowable(() -> retry(both.get(0), group -> group.allSum(freed))));
        both.get(0).close();
        other.join();
      }
    }
  }

  private static void assertFailureEndsTheLoop(Group group) {
    group.abort(new IllegalStateException("a bug"));
    assertThatThrownBy(() -> retry(group, Group::barrier))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("cannot form again");
    assertThatThrownBy(() -> group.current(Duration.ZERO)).isInstanceOf(PeerFailedException.class);
  }

  /** The size of the generation in which the work succeeded. */
  static int retry(Group group, Consumer<Group> work) {
    for (int tries = 0; tries < 5; tries++) {
      try (Group generation = group.current(PATIENCE)) {
        work.accept(generation);
        return generation.size();
      } catch (PeerFailedException | GroupUnavailableException | CallTimeoutException e) {
        // The next generation is on its way.
      }
    }
    throw new AssertionError("the loop spins");
  }
}
