package com.example.search;

import java.util.stream.IntStream;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class SearchController {
  private static final int DIMENSIONS = 64;
  private static final int MOST_HITS = 100;

  private final VectorSearch vectors;

  SearchController(VectorSearch vectors) {
    this.vectors = vectors;
  }

  @PostMapping("/search")
  Answer search(@RequestBody float[] vector, @RequestParam(defaultValue = "10") int k) {
    require(k >= 1 && k <= MOST_HITS, "k must be from 1 to " + MOST_HITS);
    return vectors.search(new Query(checked(vector), k));
  }

  @PutMapping("/vectors/{id}")
  void put(@PathVariable String id, @RequestBody float[] vector) {
    vectors.put(id, checked(vector));
  }

  @DeleteMapping("/vectors/{id}")
  void delete(@PathVariable String id) {
    vectors.delete(id);
  }

  private static float[] checked(float[] vector) {
    boolean finite = IntStream.range(0, vector.length).allMatch(i -> Float.isFinite(vector[i]));
    require(finite && vector.length == DIMENSIONS, "a vector is " + DIMENSIONS + " finite numbers");
    return vector;
  }

  private static void require(boolean valid, String rule) {
    if (!valid) {
      throw new ResponseStatusException(HttpStatus.BAD_REQUEST, rule);
    }
  }
}
