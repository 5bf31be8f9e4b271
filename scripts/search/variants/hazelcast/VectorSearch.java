package com.example.search;

import com.example.search.Answer.Hit;
import com.hazelcast.aggregation.Aggregator;
import com.hazelcast.config.Config;
import com.hazelcast.config.InMemoryFormat;
import com.hazelcast.core.Hazelcast;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.map.IMap;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;

/**
 * The benchmark's peer: the same search as an aggregation over a map, which has one backup as the
 * shards have two copies. Its values are kept as objects, so a search deserializes none.
 */
@Service
class VectorSearch {
  private static final int REPLICAS = 3;

  private final IMap<String, float[]> vectors;

  VectorSearch(JdbcClient jdbc) {
    HazelcastInstance member = Hazelcast.newHazelcastInstance(config());
    vectors = member.getMap("vectors");
    IMap<String, Boolean> flags = member.getMap("flags");
    flags.lock("loaded");
    try {
      if (flags.putIfAbsent("loaded", true) == null) {
        vectors.setAll(load(jdbc));
      }
    } finally {
      flags.unlock("loaded");
    }
  }

  Answer search(Query query) {
    return vectors.aggregate(new Nearest(query.vector(), query.k()));
  }

  void put(String id, float[] vector) {
    throw new UnsupportedOperationException("the benchmark only searches");
  }

  void delete(String id) {
    throw new UnsupportedOperationException("the benchmark only searches");
  }

  private static Config config() {
    Config config = new Config();
    config.setProperty("hazelcast.phone.home.enabled", "false");
    config.setProperty("hazelcast.initial.min.cluster.size", String.valueOf(REPLICAS));
    config.getMapConfig("vectors").setBackupCount(1).setInMemoryFormat(InMemoryFormat.OBJECT);
    config.getNetworkConfig().getInterfaces().setEnabled(true).addInterface("127.0.0.1");
    var join = config.getNetworkConfig().getJoin();
    join.getAutoDetectionConfig().setEnabled(false);
    join.getMulticastConfig().setEnabled(false);
    join.getTcpIpConfig().setEnabled(true).addMember("127.0.0.1");
    return config;
  }

  private static Map<String, float[]> load(JdbcClient jdbc) {
    Map<String, float[]> all = new HashMap<>();
    jdbc.sql("SELECT id, vector FROM vectors")
        .query(
            row -> {
              all.put(row.getString("id"), VectorTable.vectorOf(row));
            });
    return all;
  }

  private record Found(String id, float distance) implements Serializable {}

  private static final class Nearest implements Aggregator<Map.Entry<String, float[]>, Answer> {
    private static final long serialVersionUID = 1;

    private final float[] query;
    private final int k;
    private final ArrayList<Found> nearest = new ArrayList<>();
    private int searched;

    Nearest(float[] query, int k) {
      this.query = query;
      this.k = k;
    }

    /** Reading a key deserializes it, so that is left until the vector is known to be near. */
    @Override
    public void accumulate(Map.Entry<String, float[]> entry) {
      searched++;
      float distance = Index.distance(query, entry.getValue());
      if (nearest.size() < k || distance <= nearest.get(k - 1).distance) {
        add(new Found(entry.getKey(), distance));
      }
    }

    @Override
    public void combine(Aggregator other) {
      searched += ((Nearest) other).searched;
      ((Nearest) other).nearest.forEach(this::add);
    }

    @Override
    public Answer aggregate() {
      List<Hit> hits = nearest.stream().map(Nearest::hitOf).toList();
      return new Answer(hits, searched);
    }

    private void add(Found found) {
      nearest.add(found);
      nearest.sort((a, b) -> Answer.NEAREST_FIRST.compare(hitOf(a), hitOf(b)));
      if (nearest.size() > k) {
        nearest.remove(k);
      }
    }

    private static Hit hitOf(Found found) {
      return new Hit(found.id, found.distance);
    }
  }
}
