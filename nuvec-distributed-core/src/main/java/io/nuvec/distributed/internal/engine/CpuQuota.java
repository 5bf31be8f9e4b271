package io.nuvec.distributed.internal.engine;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Whether a container's CPU limit has lately held this process up. Linux stops a control group that
 * has used its quota for the rest of the period, so time spent in busy waiting is then taken from
 * the work. A limit that is never reached costs nothing, and changes nothing.
 */
final class CpuQuota {
  /** The usual length of a quota's period. */
  private static final long CHECK_INTERVAL = TimeUnit.MILLISECONDS.toNanos(100);

  /** Busy waiting then gets another try, which may cost a period or two. */
  private static final long MEMORY = TimeUnit.SECONDS.toNanos(30);

  private static final byte[] THROTTLED = "nr_throttled ".getBytes(US_ASCII);

  static final CpuQuota OF_PROCESS =
      new CpuQuota(Path.of("/proc/self/cgroup"), Path.of("/sys/fs/cgroup"), System.nanoTime());

  /** Kept open, so that a check allocates nothing. */
  private final List<RandomAccessFile> statistics = new ArrayList<>();

  private final ReentrantLock checking = new ReentrantLock();
  private final byte[] text = new byte[1024];
  private long throttledPeriods;
  private volatile long nextCheck;
  private volatile long scarceUntil;

  CpuQuota(Path membership, Path mount, long now) {
    nextCheck = now;
    scarceUntil = now;
    try {
      for (String line : Files.readAllLines(membership)) {
        String[] fields = line.split(":", 3);
        if (fields[1].isEmpty()) {
          watchLimits(mount, fields[2], "cpu.max");
        } else if (List.of(fields[1].split(",")).contains("cpu")) {
          watchLimits(mount.resolve("cpu"), fields[2], "cpu.cfs_quota_us");
        }
      }
    } catch (IOException ignored) {
      // Not Linux, or a sandbox that hides its limits.
    }
  }

  boolean isScarce() {
    return !statistics.isEmpty() && isScarceAt(System.nanoTime());
  }

  boolean isScarceAt(long now) {
    if (now - nextCheck >= 0 && checking.tryLock()) {
      try {
        nextCheck = now + CHECK_INTERVAL;
        check(now);
      } catch (IOException ignored) {
        // The process has been moved, and its old group removed.
      } finally {
        checking.unlock();
      }
    }
    return now - scarceUntil < 0;
  }

  /** A limit can be on any group above this one. A container may see only its own, as the root. */
  private void watchLimits(Path root, String group, String quotaFile) throws IOException {
    for (Path folder = Path.of(root.toString(), group);
        folder != null && folder.startsWith(root);
        folder = folder.getParent()) {
      Path quota = folder.resolve(quotaFile);
      // With no limit it says "max" or "-1".
      if (Files.exists(quota) && Character.isDigit(Files.readString(quota).charAt(0))) {
        statistics.add(new RandomAccessFile(folder.resolve("cpu.stat").toFile(), "r"));
      }
    }
  }

  private void check(long now) throws IOException {
    long periods = 0;
    for (int i = 0; i < statistics.size(); i++) {
      periods += throttledPeriodsIn(statistics.get(i));
    }
    if (periods != throttledPeriods) {
      throttledPeriods = periods;
      scarceUntil = now + MEMORY;
    }
  }

  private long throttledPeriodsIn(RandomAccessFile file) throws IOException {
    file.seek(0);
    int length = file.read(text);
    int at = THROTTLED.length;
    while (at < length
        && !Arrays.equals(text, at - THROTTLED.length, at, THROTTLED, 0, THROTTLED.length)) {
      at++;
    }
    long periods = 0;
    for (; at < length && text[at] != '\n'; at++) {
      periods = 10 * periods + text[at] - '0';
    }
    return periods;
  }
}
