package io.nuvec.distributed.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A control group that limits processor time, as a container's does. Needs root. */
public final class CpuLimit implements AutoCloseable {
  private static final Path VERSION_1 = Path.of("/sys/fs/cgroup/cpu");
  private static final Path VERSION_2 = Path.of("/sys/fs/cgroup");
  private static final int PERIOD_MICROS = 100_000;

  private final Path folder;

  public CpuLimit(double cores) throws IOException {
    Prerequisites.requireCi("root");
    Path root = Files.isDirectory(VERSION_1) ? VERSION_1 : VERSION_2;
    Prerequisites.require(Files.isWritable(root), root + " can be written");
    folder = Files.createTempDirectory(root, "nuvec-test-");
    set(cores);
  }

  public void set(double cores) throws IOException {
    String quota = folder.startsWith(VERSION_1) ? "cpu.cfs_quota_us" : "cpu.max";
    Files.writeString(folder.resolve(quota), Long.toString(Math.round(cores * PERIOD_MICROS)));
  }

  /** The command that runs another under this limit. */
  public List<String> running(List<String> command) {
    String members = folder.resolve("cgroup.procs").toString();
    List<String> limited =
        new ArrayList<>(List.of("sh", "-c", "echo $$ > \"$0\" && exec \"$@\"", members));
    limited.addAll(command);
    return limited;
  }

  /** Its processes must have ended. */
  @Override
  public void close() throws IOException {
    Files.delete(folder);
  }
}
