package io.nuvec.distributed.faults;

import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** What a process holds after a collection. Direct memory includes mapped files. */
record Usage(long threads, long descriptors, long directKib) {
  static Usage ofThisProcess() {
    System.gc();
    // Buffers are freed by a thread that runs after the collection.
    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
    return new Usage(
        ManagementFactory.getThreadMXBean().getThreadCount(),
        ((UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean())
            .getOpenFileDescriptorCount(),
        ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
            .mapToLong(pool -> pool.getMemoryUsed() / 1024)
            .sum());
  }

  static Usage decode(String text) {
    long[] parts = Arrays.stream(text.split(" ", -1)).mapToLong(Long::parseLong).toArray();
    return new Usage(parts[0], parts[1], parts[2]);
  }

  String encode() {
    return threads + " " + descriptors + " " + directKib;
  }

  @Override
  public String toString() {
    return threads + " threads, " + descriptors + " descriptors, " + directKib + " KiB direct";
  }
}
