package io.nuvec.distributed.state;

import static io.nuvec.distributed.state.Members.assertUndisturbed;
import static io.nuvec.distributed.state.Members.die;
import static io.nuvec.distributed.state.Members.thrown;
import static io.nuvec.distributed.state.Members.thrownFixed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Trial;
import io.nuvec.distributed.testing.LocalMembers;
import io.nuvec.distributed.testing.LocalRanks;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class RunTest {
  @Test
  void anySizeGivesTheBitsOfOneProcessAlsoOverSeveralRuns() {
    Model[] models = {new Model(), new Model(), new Model()};
    LocalRanks.of(3).run(group -> models[group.rank()].run(group, 20).run(group, 300));

    assertUndisturbed(300, models);
    assertThat(models[1].computed).isEqualTo(LongStream.range(0, 300).boxed().toList());
    assertThat(models[1].state.heals()).isZero();
  }

  @Test
  void mlxsWireIsRefusedBeforeAnythingIsSent() {
    LocalRanks.of(2)
        .with("wire", "mlx")
        .run(
            group -> {
              assertThatThrownBy(() -> new Model().run(group, 1))
                  .isInstanceOf(UnsupportedOperationException.class)
                  .hasMessageContaining("needs the nuvec wire");
              group.barrier();
            });
  }

  @Test
  void aMemberThatHasTheStepsReturnsWithoutTheOthers() {
    LocalRanks.of(2)
        .run(
            group -> {
              Model model = new Model().run(group, 10);
              if (group.rank() == 0) {
                model.run(group, 5).run(group, 10);
              }
              group.allSum(new int[1]);
              assertUndisturbed(10, model);
            });
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 7, 19})
  void aDeathCostsAtMostOneStep(int at) {
    try (LocalMembers members = LocalRanks.of(3).elastic()) {
      List<Group> groups = members.members();
      Model[] models = {new Model(), new Model(), new Model()};
      models[0].beforeStep = at(at, step -> die(members, groups.get(0)));

      assertThat(thrown(groups, 20, models).subList(1, 3)).containsOnlyNulls();
      assertUndisturbed(20, models[1], models[2]);
      assertThat(models[1].computed).hasSizeBetween(20, 21);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {7, 19})
  void aStepThatOnlySomeAppliedIsRolledForward(int at) {
    try (LocalMembers members = LocalRanks.of(3).elastic()) {
      List<Group> groups = members.members();
      List<Model> models = List.of(new Model(), new Model(), new Model());
      Ranks.times(
          3,
          rank -> {
            Model model = models.get(rank);
            model.state.run(
                groups.get(rank),
                20,
                step -> {
                  Runnable change = model.compute(step);
                  if (rank == 0 && step.number() == at) {
                    await().until(() -> models.get(2).state.step() > at);
                    throw new PeerFailedException(1, "the last call failed on this rank alone");
                  }
                  return change;
                });
            groups.get(rank).close();
            return true;
          });

      assertUndisturbed(20, models.toArray(Model[]::new));
      assertThat(models.get(0).state.heals()).isOne();
      assertThat(models.get(0).computed).containsOnlyOnce((long) at);
    }
  }

  @Test
  void aFailureOutOfAFutureIsRetried() {
    try (LocalMembers members = LocalRanks.of(2).elastic()) {
      List<Group> groups = members.members();
      Model[] models = {new Model(), new Model()};
      models[0].beforeStep = step -> step.group().submit(Group::barrier).join();
      models[1].beforeStep =
          step -> {
            at(5, unused -> die(members, groups.get(1))).run(step);
            step.group().barrier();
          };

      assertThat(thrown(groups, 10, models).get(0)).isNull();
      assertUndisturbed(10, models[0]);
    }
  }

  @Test
  void aNewcomerCatchesUpThroughRunsThatTheOthersHaveEnded() throws Exception {
    try (LocalMembers members = LocalRanks.of(2).elastic()) {
      List<Group> groups = members.members();
      Model[] models = {new Model(), new Model(), new Model()};
      CompletableFuture<Group> newcomer = new CompletableFuture<>();
      Model.Hook awaitJoin =
          step -> {
            if (step.group().rank() == 0 && !newcomer.isDone()) {
              newcomer.complete(members.add());
            }
            while (step.group().size() == 2) {
              step.group().barrier();
              Thread.sleep(5);
            }
          };
      models[0].beforeStep = at(25, awaitJoin);
      models[1].beforeStep = at(25, awaitJoin);
      String log =
          Trial.logOf(
              () ->
                  Ranks.times(
                      3,
                      rank -> {
                        try (Group group = rank < 2 ? groups.get(rank) : newcomer.get()) {
                          for (int steps = 10; steps <= 50; steps += 10) {
                            models[rank].run(group, steps);
                          }
                          return true;
                        }
                      }));

      assertUndisturbed(50, models);
      assertThat(models[2].computed).first().isEqualTo(25L);
      assertThat(log)
          .containsPattern("Healed from member \\S+ to step 25, from step 0: \\d+ bytes in \\d+ ms")
          .doesNotContain("aborted");
    }
  }

  @Test
  void aNewcomerAfterTheEndGetsTheStateWhenAllRunAgain() {
    try (LocalMembers members = LocalRanks.of(1).elastic()) {
      Model[] models = {new Model().run(members.members().get(0), 10), new Model()};
      members.add();

      assertThat(thrown(members.members(), 10, models)).containsOnlyNulls();
      assertUndisturbed(10, models);
      assertThat(models[1].computed).isEmpty();
    }
  }

  @Test
  void allReturnThoughEachDiesAsSoonAsItIsDone() {
    for (int round = 0; round < 5; round++) {
      try (LocalMembers members = LocalRanks.of(3).with("elastic.min-size", "3").elastic()) {
        Ranks.each(
            members.members(),
            group -> {
              Model model = new Model().run(group, 5);
              members.fail(group);
              assertUndisturbed(5, model);
            });
      }
    }
  }

  @Test
  void aMemberThatGoesOnWithoutAllItsPeersSaysSo() {
    try (LocalMembers members = LocalRanks.of(2).elastic()) {
      List<Group> groups = members.members();
      Model[] models = {new Model(), new Model()};
      models[0].beforeStep = at(5, step -> die(members, groups.get(0)));

      assertThat(Trial.logOf(() -> thrown(groups, 10, models)))
          .containsPattern("WARN.*Going on from step [45] with none of the members");
    }
  }

  @Test
  void theFunctionsOwnExceptionIsThrownAsItIsAndAbortsTheGeneration() {
    Model[] models = {new Model(), new Model()};
    ArithmeticException own = new ArithmeticException("the loss is NaN");
    models[1].beforeStep =
        at(
            3,
            step -> {
              throw own;
            });

    List<Throwable> thrown = thrownFixed(10, models);

    assertThat(thrown.get(1)).isSameAs(own);
    Trial.assertBlames(thrown.get(0), 1, "the loss is NaN");
    assertUndisturbed(3, models[1]);
  }

  @Test
  void aCheckedExceptionIsTheCause() {
    Model model = new Model();
    IOException own = new IOException("no data");
    model.beforeStep =
        step -> {
          throw own;
        };

    assertThatThrownBy(() -> model.runAlone(1))
        .isInstanceOf(CompletionException.class)
        .cause()
        .isSameAs(own);
  }

  @Test
  void aMismatchOfCallsIsNotRetried() {
    try (LocalMembers members = LocalRanks.of(2).elastic()) {
      Model[] models = {new Model(), new Model()};
      models[1].beforeStep = step -> step.group().allSum(new float[3]);

      assertThat(thrown(members.members(), 5, models))
          .hasOnlyElementsOfType(CallMismatchException.class);
    }
  }

  @Test
  void anInterruptEndsTheRun() {
    Model model = new Model();
    model.beforeStep = at(3, step -> Thread.currentThread().interrupt());
    try {
      assertThatThrownBy(() -> model.runAlone(Long.MAX_VALUE))
          .isInstanceOf(GroupClosedException.class);
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
  }

  @Test
  void badArgumentsAreRefused() {
    TypedBuffer one = TypedBuffer.of(new int[1]);
    TypedBuffer readOnly = TypedBuffer.wrap(ByteBuffer.allocate(4).asReadOnlyBuffer(), DType.INT8);
    ReplicatedState.Builder builder = ReplicatedState.builder();
    assertThatIllegalStateException().isThrownBy(builder::build).withMessageContaining("no parts");
    builder.add("a", one);
    for (String name : List.of("a", "", "__metadata__")) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> builder.add(name, one))
          .withMessageContaining("'" + name + "'");
    }
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder.add("b", readOnly))
        .withMessageContaining("'b' is read-only");
    assertThatIllegalArgumentException().isThrownBy(() -> builder.checkpoint(Path.of("unused"), 0));
    assertThatIllegalArgumentException().isThrownBy(() -> new Model().runAlone(-1));
    assertThatThrownBy(() -> builder.build().run(Distributed.single(), 1, step -> null))
        .hasMessageContaining("compute returned null");
    Model model = new Model();
    model.beforeStep = step -> model.runAlone(5);
    assertThatIllegalStateException()
        .isThrownBy(() -> model.runAlone(1))
        .withMessageContaining("already in run");
  }

  private static Model.Hook at(long number, Model.Hook hook) {
    return step -> {
      if (step.number() == number) {
        hook.run(step);
      }
    };
  }
}
