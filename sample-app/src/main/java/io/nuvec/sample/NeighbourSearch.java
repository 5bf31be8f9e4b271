package io.nuvec.sample;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.spring.shard.ShardListener;
import io.nuvec.distributed.spring.shard.Shards;
import io.nuvec.sample.Digits.Digit;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.stereotype.Component;

/**
 * Finds the training digits most like a query. Each shard is searched by a member that holds it.
 */
@Component
class NeighbourSearch {
  record Shard(int number, List<Digit> digits) {}

  /**
   * A digit, its squared distance from the query, and the shard and the rank that it was found in.
   */
  record Neighbour(Digit digit, int distance, int shard, int rank) {}

  private static final ParameterizedTypeReference<List<Neighbour>> NEIGHBOURS =
      new ParameterizedTypeReference<>() {};

  private static final Comparator<Neighbour> NEAREST_FIRST =
      Comparator.comparingInt(Neighbour::distance).thenComparingInt(found -> found.digit().row());

  private final Shards<Shard> shards;
  private final Group group;

  NeighbourSearch(Shards<Shard> shards, Group group) {
    this.shards = shards;
    this.group = group;
  }

  /** Runs on the member that got the request. Every shard answers once, whoever comes or goes. */
  List<Neighbour> search(Query query) {
    return nearest(
        shards.invokeEach("search", query, NEIGHBOURS).stream().flatMap(List::stream), query);
  }

  /** Runs on one copy of each shard, beside other searches. */
  @ShardListener("search")
  List<Neighbour> searchShard(Shard shard, Query query) {
    int rank = group.rank();
    return nearest(
        shard.digits().stream()
            .map(digit -> new Neighbour(digit, distance(digit, query), shard.number(), rank)),
        query);
  }

  private static List<Neighbour> nearest(Stream<Neighbour> candidates, Query query) {
    return candidates.sorted(NEAREST_FIRST).limit(query.limit()).toList();
  }

  private static int distance(Digit digit, Query query) {
    int sum = 0;
    for (int i = 0; i < Digits.PIXELS; i++) {
      int difference = digit.pixels().get(i) - query.pixels().get(i);
      sum += difference * difference;
    }
    return sum;
  }
}
