package io.nuvec.distributed.spring.shard;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** An application that shards a set of words, whose storage all instances of a test share. */
class Dictionary {
  static final int COUNT = 8;
  static final Set<String> storage = ConcurrentHashMap.newKeySet();
  static final Set<Index> open = ConcurrentHashMap.newKeySet();

  /** By member id: its loaders wait for the latch, after they have read the storage. */
  static final Map<String, CountDownLatch> held = new ConcurrentHashMap<>();

  static volatile int unloadable;

  static final class Index implements AutoCloseable {
    final int shard;
    final String member;
    final Set<String> words = new TreeSet<>();

    Index(int shard, String member) {
      this.shard = shard;
      this.member = member;
    }

    @Override
    public void close() {
      open.remove(this);
    }
  }

  record Found(int shard, String member, List<String> words) {}

  static void reset() {
    held.values().forEach(CountDownLatch::countDown);
    held.clear();
    storage.clear();
    open.clear();
    unloadable = -1;
  }

  @Bean
  static Shards<Index> words(Environment environment) {
    String member = environment.getProperty("nuvec.distributed.elastic.member-id", "alone");
    return Shards.of(COUNT, shard -> load(shard, member)).parallelLoads(COUNT);
  }

  @ShardListener("find")
  Found find(Index index, String prefix) {
    if (!open.contains(index) || prefix.equals("throw")) {
      throw new IllegalStateException("cannot read shard " + index.shard);
    }
    return new Found(
        index.shard,
        index.member,
        index.words.stream().filter(word -> word.startsWith(prefix)).toList());
  }

  /** Gives a part of the state itself. */
  @ShardListener("all")
  Set<String> all(Index index) {
    return index.words;
  }

  @ShardListener("large")
  byte[] large(Index index) {
    return new byte[400_000 + index.shard];
  }

  @ShardListener("refresh")
  void refresh(Index index, String word) {
    if (word.equals("poison")) {
      index.words.clear();
      throw new IllegalStateException("half done");
    }
    index.words.add(word);
  }

  private static Index load(int shard, String member) throws Exception {
    if (shard == unloadable) {
      throw new IOException("the disk is gone");
    }
    Index index = new Index(shard, member);
    Shards<Object> keys = Shards.of(COUNT, unused -> "");
    storage.stream().filter(word -> keys.shardOf(word) == shard).forEach(index.words::add);
    held.getOrDefault(member, new CountDownLatch(0)).await();
    open.add(index);
    return index;
  }
}
