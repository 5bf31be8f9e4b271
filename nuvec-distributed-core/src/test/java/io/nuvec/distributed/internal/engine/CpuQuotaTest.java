package io.nuvec.distributed.internal.engine;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.support.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The layouts of control groups, of which {@link WaitingIT} meets only this machine's. */
class CpuQuotaTest {
  @TempDir Path mount;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          0::/                       | cpu.max                  | 25000 100000
          0::/pod/app                | pod/app/cpu.max          | 25000 100000
          0::/pod/app                | pod/cpu.max              | 800000 100000
          4:cpu,cpuacct:/app         | cpu/app/cpu.cfs_quota_us | 25000
          4:cpu,cpuacct:/docker/1f2e | cpu/cpu.cfs_quota_us     | 25000
          """)
  void timeIsScarceForAWhileAfterEachThrottling(String membership, String file, String limit)
      throws IOException {
    Path statistics = limit(file, limit);
    throttled(statistics, 0);
    CpuQuota quota = quotaOf(membership);
    assertThat(quota.isScarceAt(0)).isFalse();

    throttled(statistics, 12);
    assertThat(quota.isScarceAt(SECONDS.toNanos(1))).isTrue();
    assertThat(quota.isScarceAt(SECONDS.toNanos(30))).isTrue();
    assertThat(quota.isScarceAt(SECONDS.toNanos(32))).isFalse();

    throttled(statistics, 21);
    assertThat(quota.isScarceAt(SECONDS.toNanos(33))).isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "0::/, cpu.max, max 100000",
    "1:cpu:/, cpu/cpu.cfs_quota_us, -1",
    "3:cpuset:/other, cpu/other/cpu.cfs_quota_us, 25000"
  })
  void withNoLimitOnThisProcessItIsNot(String membership, String file, String limit)
      throws IOException {
    throttled(limit(file, limit), 12);

    assertThat(quotaOf(membership).isScarceAt(0)).isFalse();
  }

  @Test
  void norOnASystemWithoutControlGroups() {
    assertThat(new CpuQuota(mount.resolve("absent"), mount, 0).isScarceAt(0)).isFalse();
  }

  private Path limit(String file, String limit) throws IOException {
    Prerequisites.requireUnix("to delete files that are open");
    Path quota = mount.resolve(file);
    Files.createDirectories(quota.getParent());
    return Files.writeString(quota, limit + "\n").resolveSibling("cpu.stat");
  }

  private static void throttled(Path statistics, int periods) throws IOException {
    Files.writeString(statistics, "nr_periods 99\nnr_throttled " + periods + "\nnr_bursts 0\n");
  }

  private CpuQuota quotaOf(String membership) throws IOException {
    return new CpuQuota(Files.writeString(mount.resolve("cgroup"), membership + "\n"), mount, 0);
  }
}
