package io.nuvec.distributed.internal.config;

import java.util.ArrayList;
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
  /**
   * @param needs the variables that must all hold numbers before this launcher is believed
   */
  private record Launcher(String rankVariable, String sizeVariable, List<String> needs) {}

  // Innermost first, since a launcher hands on the variables of the job or pod that it runs in.
  // RANK alone could mean anything. Without torchrun's LOCAL_RANK it may be a whole pod's, in which
  // mpirun was started.
  private static final List<Launcher> LAUNCHERS =
      List.of(
          new Launcher("RANK", "WORLD_SIZE", List.of("RANK", "WORLD_SIZE", "LOCAL_RANK")),
          new Launcher("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", List.of()),
          new Launcher("PMI_RANK", "PMI_SIZE", List.of("PMI_RANK", "PMI_SIZE")),
          new Launcher("RANK", "WORLD_SIZE", List.of("RANK", "WORLD_SIZE")),
          new Launcher("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", List.of()),
          new Launcher("JOB_COMPLETION_INDEX", "", List.of()));

  /** Those of the variables that bear on the rank of a process which was given none. */
  static Map<String, String> variablesOf(Function<String, @Nullable String> variables) {
    List<String> names = new ArrayList<>();
    for (Launcher launcher : LAUNCHERS) {
      names.addAll(List.of(launcher.rankVariable(), launcher.sizeVariable()));
      names.addAll(launcher.needs());
    }
    Map<String, String> found = new HashMap<>();
    for (String name : names) {
      String text = name.isEmpty() ? null : variables.apply(name);
      if (text != null) {
        found.put(name, text.strip());
      }
    }
    return found;
  }

  static Optional<LauncherRank> find(Map<String, String> variables) {
    for (Launcher launcher : LAUNCHERS) {
      String text = variables.get(launcher.rankVariable());
      if (text != null
          && launcher.needs().stream()
              .allMatch(name -> variables.getOrDefault(name, "").matches("\\d+"))) {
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
          "the number of ranks in it is %s, but %s is %s. Start one process for each rank, or set"
              + " %s yourself.",
          ranks, sizeVariable, UserText.quote(size), Setting.RANK.property());
    }
    return rank;
  }
}
