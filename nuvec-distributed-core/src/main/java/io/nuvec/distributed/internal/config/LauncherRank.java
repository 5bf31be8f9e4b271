package io.nuvec.distributed.internal.config;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The rank that a launcher other than MLX's, such as mpirun or srun, gave this process.
 *
 * @param size how many processes it started, where it says so
 */
record LauncherRank(SettingValue rank, String sizeVariable, @Nullable String size) {
  private record Launcher(String rankVariable, String sizeVariable) {}

  // Innermost first: mpirun inside a Slurm job or a pod hands on their variables too.
  private static final List<Launcher> LAUNCHERS =
      List.of(
          new Launcher("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
          new Launcher("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
          new Launcher("JOB_COMPLETION_INDEX", ""));

  /** Those of the variables that bear on the rank of a process which was given none. */
  static Map<String, String> variablesOf(Function<String, @Nullable String> variables) {
    Map<String, String> found = new HashMap<>();
    for (Launcher launcher : LAUNCHERS) {
      for (String name : List.of(launcher.rankVariable(), launcher.sizeVariable())) {
        String text = name.isEmpty() ? null : variables.apply(name);
        if (text != null) {
          found.put(name, text.strip());
        }
      }
    }
    return found;
  }

  static Optional<LauncherRank> find(Map<String, String> variables) {
    for (Launcher launcher : LAUNCHERS) {
      String text = variables.get(launcher.rankVariable());
      if (text != null) {
        return Optional.of(
            new LauncherRank(
                new SettingValue(Setting.RANK, text, launcher.rankVariable()),
                launcher.sizeVariable(),
                variables.get(launcher.sizeVariable())));
      }
    }
    return Optional.empty();
  }

  Optional<SettingValue> sizeValue() {
    return Optional.ofNullable(size)
        .map(text -> new SettingValue(Setting.SIZE, text, sizeVariable));
  }

  boolean hasPeers() {
    return size != null && !size.equals("1");
  }

  /**
   * The rank, unless the launcher started a number of processes that could never form the group.
   */
  SettingValue among(int ranks, SettingValue source) {
    if (size != null && !size.equals(Integer.toString(ranks))) {
      throw source.error(
          ("the number of ranks in it is %s, but %s is %s. Start one process for each rank, or set"
                  + " %s yourself.")
              .formatted(ranks, sizeVariable, UserText.quote(size), Setting.RANK.property()));
    }
    return rank;
  }
}
