package io.nuvec.distributed.state;

import static io.nuvec.distributed.state.Members.assertUndisturbed;
import static io.nuvec.distributed.state.Members.runFixed;
import static io.nuvec.distributed.state.Members.thrown;
import static io.nuvec.distributed.state.Members.thrownFixed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.Trial;
import io.nuvec.distributed.testing.LocalMembers;
import io.nuvec.distributed.testing.LocalRanks;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class HealTest {
  private static final int PIECE = Transfer.PIECE_BYTES;

  @Test
  void atStepZeroRankZerosCopyWins() {
    Model[] models = {new Model(), new Model(), new Model()};
    models[1].weights[999] = 5;
    models[2].notes.value = 6;

    runFixed(0, models);

    assertUndisturbed(0, models);
  }

  @Test
  void theFurthestCopyWinsWhateverItsRank() {
    Model[] models = {new Model(), new Model(), new Model()};
    runFixed(5, models[1], models[2]);
    models[2].runAlone(9);

    runFixed(12, models);

    assertUndisturbed(12, models);
    assertThat(models[0].computed).containsExactly(9L, 10L, 11L);
    assertThat(Stream.of(models).map(model -> model.state.heals())).containsExactly(1L, 1L, 0L);
  }

  @Test
  void theOldestHistoryWinsThoughAnotherIsFurtherAndItsProcessOlder() throws Exception {
    Model young = new Model();
    Thread.sleep(300);
    Model old = Model.at(5);
    Thread.sleep(300);
    young.weights[0] = 1;
    young.runAlone(50);

    runFixed(60, young, old);

    assertUndisturbed(60, young, old);
  }

  @Test
  void aHealedMemberIsAsOldAsItsHistory() throws Exception {
    Model first = Model.at(5);
    Thread.sleep(300);
    Model young = new Model();
    young.weights[0] = 1;
    young.runAlone(50);
    Model heir = new Model();
    runFixed(6, first, heir);

    runFixed(60, young, heir);

    assertUndisturbed(60, young, heir);
  }

  @Test
  void aStepThatMembersComputedApartIsNoDrift() {
    Model[] models = {new Model(), new Model()};
    runFixed(5, models);
    models[0].runAlone(6);
    models[1].state.run(Distributed.single(), 6, step -> () -> models[1].weights[0]++);

    runFixed(7, models);

    assertUndisturbed(7, models);
  }

  @Test
  void onlyPartsThatDifferTravelAndAllNewcomersGetThemAtOnce() {
    AtomicInteger broadcasts = new AtomicInteger();
    List<Integer> loads = new CopyOnWriteArrayList<>();
    String log =
        Trial.logOf(
            () ->
                LocalRanks.of(4)
                    .run(
                        group -> {
                          long[] frozen = new long[100_000];
                          int[] tail = new int[PIECE / 2];
                          tail[tail.length - 1] = group.rank() == 0 ? 9 : 0;
                          Model.Notes notes = new Model.Notes();
                          ReplicatedState.builder()
                              .add("frozen", TypedBuffer.of(frozen))
                              .add("tail", TypedBuffer.of(tail))
                              .add("notes", notes)
                              .build()
                              .run(
                                  group.rank() == 0 ? counting(group, broadcasts) : group,
                                  0,
                                  step -> () -> {});
                          assertThat(tail[tail.length - 1]).isEqualTo(9);
                          loads.add(notes.loads);
                        }));

    assertThat(broadcasts).hasValue(2);
    assertThat(loads).containsOnly(0);
    assertThat(log.lines().filter(line -> line.contains("Healed from rank 0")))
        .hasSize(3)
        .allMatch(line -> line.contains(2 * PIECE + " bytes"));
  }

  @ParameterizedTest
  @ValueSource(ints = {PIECE - 9, PIECE - 8, PIECE - 7, 3 * PIECE})
  void aStreamOfAnyLengthArrivesAndPassesThoseThatHaveIt(int padding) {
    Model[] models = {new Model(), new Model(), new Model()};
    models[0].notes.padding = padding;
    models[1].notes.padding = padding;

    runFixed(0, models);

    assertThat(models[2].notes.padding).isEqualTo(padding);
    assertThat(models[1].notes.loads).isZero();
  }

  @Test
  void aHalfOverwrittenRankZeroIsNoSource() {
    Model torn = new Model();
    torn.notes.onLoad =
        () -> {
          throw new UncheckedIOException(new IOException("no room on the device"));
        };
    Model source = Model.at(5);

    List<Throwable> thrown = thrownFixed(9, torn, source);

    assertThat(thrown.get(0))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContainingAll("part 'words' could not be loaded", "no room on the device");
    assertUndisturbed(5, source);
    assertThat(torn.bits()).isNotEqualTo(new Model().bits());

    torn.notes.onLoad = () -> {};
    Model blank = new Model();
    runFixed(3, torn, blank);
    assertUndisturbed(3, torn, blank);
  }

  @Test
  void aCopyWhoseApplyThrewIsNoSource() {
    Model[] models = {new Model(), new Model()};
    runFixed(5, models);
    Runnable halfDone =
        () -> {
          models[0].weights[0]++;
          throw new ArithmeticException();
        };
    assertThatThrownBy(() -> models[0].state.run(Distributed.single(), 6, step -> halfDone))
        .isInstanceOf(ArithmeticException.class);
    assertThat(models[0].state.step()).isZero();

    runFixed(6, models);

    assertUndisturbed(6, models);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 5})
  void theLastWholeCopySurvivesItsSourcesDeathInAHeal(int step) {
    Model source = new Model();
    Model behind = new Model();
    runFixed(step, source, behind);
    if (step > 0) {
      source.runAlone(step + 1);
    }
    source.weights[0]++;
    source.notes.padding = 3 * PIECE;
    try (LocalMembers members = LocalRanks.of(2).elastic()) {
      List<Group> groups = members.members();
      behind.notes.onLoad =
          () -> {
            behind.notes.onLoad = () -> {};
            members.fail(groups.get(0));
          };

      assertThat(thrown(groups, 10, source, behind).get(1)).isNull();
    }

    assertUndisturbed(10, behind);
    assertThat(behind.notes.loads).isEqualTo(2);
    assertThat(behind.computed).isEqualTo(LongStream.range(0, 10).boxed().toList());
  }

  @Test
  void aLoadThatDoesNotRestoreIsAnError() {
    Model forgetful = new Model();
    forgetful.notes.onLoad = () -> forgetful.notes.value ^= 64;

    assertThat(thrownFixed(9, Model.at(5), forgetful))
        .allSatisfy(e -> assertThat(e).hasMessageContainingAll("part 'words'", "load and save"));
    assertThat(forgetful.state.step()).isZero();
  }

  @ParameterizedTest
  @ValueSource(longs = {5, Long.MAX_VALUE})
  void driftIsAnErrorOnAllAtTheEndOrOnTheWay(long steps) {
    Model[] models = {new Model(), new Model(), new Model()};
    models[2].beforeStep = step -> models[2].weights[999] += step.number() == 3 ? 1 : 0;

    assertThat(thrownFixed(steps, models))
        .allSatisfy(
            e ->
                assertThat(e)
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContainingAll(
                        "part 'weights' is not the same on rank 2", "drifted"));
  }

  @Test
  void driftIsAnErrorAgainInTheNextRun() {
    Model[] models = {new Model(), new Model()};
    models[1].beforeStep = step -> models[1].weights[999]++;

    LocalRanks.of(2)
        .run(
            group -> {
              for (int run = 0; run < 2; run++) {
                assertThatIllegalStateException()
                    .isThrownBy(() -> models[group.rank()].run(group, 5))
                    .withMessageContaining("drifted");
              }
            });
  }

  @Test
  void layoutsThatDifferAreAnErrorThatNamesThePart() {
    assertAllRefuse(
        new Model(999, builder -> builder),
        "part 'weights' is int64 x 999 on rank 1, but int64 x 1000 on rank 0");
    assertAllRefuse(
        new Model(1000, builder -> builder.add("bias", TypedBuffer.of(new float[2]))),
        "part 'bias' is float32 x 2 on rank 1, but missing on rank 0");
    assertAllRefuse(
        new Model(1000, builder -> builder.seed(8)), "the seed is 8 on rank 1, but 7 on rank 0");
  }

  @Test
  void aNewcomerWithAnotherModelFailsAlone() {
    try (LocalMembers members = LocalRanks.of(2).elastic()) {
      Model member = Model.at(5);

      List<Throwable> thrown =
          thrown(members.members(), 9, new Model(999, builder -> builder), member);

      assertThat(thrown.get(0))
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContaining("part 'weights' is int64 x 999");
      assertUndisturbed(9, member);
    }
  }

  private static void assertAllRefuse(Model other, String message) {
    assertThat(thrownFixed(1, new Model(), other))
        .allSatisfy(
            e ->
                assertThat(e)
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining(message));
  }

  private static Group counting(Group group, AtomicInteger broadcasts) {
    return (Group)
        Proxy.newProxyInstance(
            Group.class.getClassLoader(),
            new Class<?>[] {Group.class},
            (proxy, method, arguments) -> {
              if (method.getName().equals("broadcast")) {
                broadcasts.incrementAndGet();
              }
              return method.getName().equals("current") ? proxy : method.invoke(group, arguments);
            });
  }
}
