package io.nuvec.distributed.spring.shard.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** What the application has said of its shards. */
public record Definition(
    int count, Source source, int copies, int parallelLoads, Duration handOver) {
  /** The application's loader. */
  public interface Source {
    @Nullable Object load(int shard) throws Exception;
  }

  public static long hash(String key) {
    CRC32 crc = new CRC32();
    crc.update(key.getBytes(UTF_8));
    return crc.getValue();
  }

  public int shardOf(long hash) {
    return (int) (hash % count);
  }

  public Definition withCopies(int other) {
    return new Definition(count, source, other, parallelLoads, handOver);
  }

  public Definition withParallelLoads(int other) {
    return new Definition(count, source, copies, other, handOver);
  }

  public Definition withHandOver(Duration other) {
    return new Definition(count, source, copies, parallelLoads, other);
  }
}
