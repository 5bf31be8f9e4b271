package io.nuvec.distributed.faults;

import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** What a process holds after a collection. Direct memory includes mapped files. */
record Usage(long threads, long descriptors, long mappings, long directKib) {
  static Usage ofThisProcess() {
    System.gc();
    // Buffers are freed by a thread that runs after the collection.
    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
    List<BufferPoolMXBean> pools = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class);
    return new Usage(
        ManagementFactory.getThreadMXBean().getThreadCount(),
        ((UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean())
            .getOpenFileDescriptorCount(),
        pools.stream()
            .filter(pool -> pool.getName().equals("mapped"))
            .mapToLong(BufferPoolMXBean::getCount)
            .sum(),
        pools.stream().mapToLong(pool -> pool.getMemoryUsed() / 1024).sum());
  }

  static Usage decode(String text) {
    long[] parts = Arrays.stream(text.split(" ", -1)).mapToLong(Long::parseLong).toArray();
    return new Usage(parts[0], parts[1], parts[2], parts[3]);
  }

  String encode() {
    return threads + " " + descriptors + " " + mappings + " " + directKib;
  }

  @Override
  public String toString() {
    return "%d threads, %d descriptors, %d mappings, %d KiB direct"
        .formatted(threads, descriptors, mappings, directKib);
  }
}
