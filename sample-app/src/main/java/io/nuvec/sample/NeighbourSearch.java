package io.nuvec.sample;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.spring.template.GroupListener;
import io.nuvec.distributed.spring.template.GroupOperations;
import io.nuvec.sample.Digits.Digit;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.stereotype.Component;

/** Finds the training digits most like a query. Each rank searches only its share. */
@Component
class NeighbourSearch {
  /** A digit, its squared distance from the query, and the rank that found it. */
  record Neighbour(Digit digit, int distance, int rank) {}

  private static final ParameterizedTypeReference<List<Neighbour>> NEIGHBOURS =
      new ParameterizedTypeReference<>() {};

  private static final Comparator<Neighbour> NEAREST_FIRST =
      Comparator.comparingInt(Neighbour::distance).thenComparingInt(found -> found.digit().row());

  private final GroupOperations template;
  private final Digits digits;

  NeighbourSearch(GroupOperations template, Digits digits) {
    this.template = template;
    this.digits = digits;
  }

  /** Runs on the rank that got the request, on any thread. */
  List<Neighbour> search(Query query) {
    return nearest(
        template.invokeAll("search", query, NEIGHBOURS).stream().flatMap(List::stream), query);
  }

  /** Runs on every rank. It only reads, so several searches can run at once and in any order. */
  @GroupListener(value = "search", concurrency = 8)
  List<Neighbour> searchShare(Query query, Group group) {
    return nearest(
        Digits.share(digits.training(), group).stream()
            .map(digit -> new Neighbour(digit, distance(digit, query), group.rank())),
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
