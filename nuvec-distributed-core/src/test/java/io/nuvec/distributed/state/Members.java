package io.nuvec.distributed.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.testing.LocalMembers;
import io.nuvec.distributed.testing.LocalRanks;
import java.util.List;

/** Runs {@link Model}s as the members of groups in this JVM. */
final class Members {
  private Members() {}

  /** Runs each model as the rank of its place, in a group that does not form again. */
  static void runFixed(long steps, Model... models) {
    LocalRanks.of(models.length).run(group -> models[group.rank()].run(group, steps));
  }

  /** As {@link #runFixed}, and returns what each threw. */
  static List<Throwable> thrownFixed(long steps, Model... models) {
    return LocalRanks.of(models.length)
        .call(group -> catchThrowable(() -> models[group.rank()].run(group, steps)));
  }

  /** Runs each model on the group of its place. Each closes its group as soon as it is done. */
  static List<Throwable> thrown(List<Group> groups, long steps, Model... models) {
    return Ranks.times(
        models.length,
        rank -> {
          try (Group group = groups.get(rank)) {
            return catchThrowable(() -> models[rank].run(group, steps));
          }
        });
  }

  /** Ends a member as if it had died at this point of its own thread. */
  static void die(LocalMembers members, Group member) {
    members.fail(member);
    throw new Death();
  }

  static void assertUndisturbed(long steps, Model... models) {
    long bits = Model.at(steps).bits();
    for (Model model : models) {
      assertThat(model.state.step()).isEqualTo(steps);
      assertThat(model.bits()).isEqualTo(bits);
    }
  }

  /** Unwinds the thread of a member that has died. */
  static final class Death extends Error {}
}
