package com.example.search;

import com.example.search.Answer.Hit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/** One shard in memory. It needs no lock, since an update never runs beside a search. */
final class Index {
  private final Map<String, float[]> vectors = new HashMap<>();

  void put(String id, float[] vector) {
    vectors.put(id, vector);
  }

  void remove(String id) {
    vectors.remove(id);
  }

  Answer search(Query query) {
    TreeSet<Hit> nearest = new TreeSet<>(Answer.NEAREST_FIRST);
    vectors.forEach(
        (id, vector) -> {
          float distance = distance(query.vector(), vector);
          if (nearest.size() < query.k() || distance <= nearest.last().distance()) {
            nearest.add(new Hit(id, distance));
            if (nearest.size() > query.k()) {
              nearest.pollLast();
            }
          }
        });
    return new Answer(List.copyOf(nearest), vectors.size());
  }

  static float distance(float[] a, float[] b) {
    float sum = 0;
    for (int i = 0; i < a.length; i++) {
      float difference = a[i] - b[i];
      sum += difference * difference;
    }
    return sum;
  }
}
