package com.example.search;

import io.nuvec.distributed.spring.shard.ShardListener;
import io.nuvec.distributed.spring.shard.Shards;
import org.springframework.context.annotation.Bean;
import org.springframework.stereotype.Service;

/** Divides the table among the replicas. No other class knows that there are several. */
@Service
class VectorSearch {
  private final VectorTable table;
  private final Shards<Index> shards;

  VectorSearch(VectorTable table, Shards<Index> shards) {
    this.table = table;
    this.shards = shards;
  }

  @Bean
  static Shards<Index> vectors(VectorTable table) {
    return Shards.of(64, table::load);
  }

  Answer search(Query query) {
    return Answer.merge(shards.invokeEach("search", query, Answer.class), query.k());
  }

  void put(String id, float[] vector) {
    table.put(id, shards.shardOf(id), vector);
    shards.update(id, "refresh", id);
  }

  void delete(String id) {
    table.delete(id);
    shards.update(id, "refresh", id);
  }

  @ShardListener("search")
  Answer searchShard(Index index, Query query) {
    return index.search(query);
  }

  /** Reads the row again, so updates may be repeated, or overtake each other. */
  @ShardListener("refresh")
  void refresh(Index index, String id) {
    table.find(id).ifPresentOrElse(vector -> index.put(id, vector), () -> index.remove(id));
  }
}
