package io.nuvec.distributed.spring.template.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.TypedBuffer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.annotation.JsonDeserialize;

class ShapesTest {
  enum Order {
    UP {
      @Override
      public String toString() {
        return "up";
      }
    }
  }

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Tree(List<Tree> children, float[] weights, Order order, Map<String, Integer> counts)
      implements Comparable<Tree> {
    @Override
    public int compareTo(Tree other) {
      return order.compareTo(other.order);
    }
  }

  interface Filter {}

  static class Base {}

  static class Sub extends Base {}

  record Open(List<Filter[]> filters) {}

  record Redirected(@JsonDeserialize(as = Sub.class) Base base) {}

  @Test
  void aPlainTypeNeedsNoVetting() {
    for (Class<?> type : List.of(Tree.class, int.class, byte[].class, TypedBuffer.class)) {
      assertThat(Shapes.of(type)).isEqualTo(Shapes.of(type)).isNotEqualTo(Shapes.NONE);
    }
  }

  @Test
  void aTypeThatMayBeReadAsAnotherIsAlwaysVetted() {
    for (Class<?> type : List.of(Filter.class, Open.class, Redirected.class)) {
      assertThat(Shapes.of(type)).isNotEqualTo(Shapes.of(type));
    }
  }
}
