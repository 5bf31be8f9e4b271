package io.nuvec.distributed.spark;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.DistributedConfigurationException;
import java.io.IOException;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A cluster that has started no executor, as it has had no work. */
@Tag("loopback-only")
@Tag("spark")
class DynamicAllocationIT {
  @Test
  void itIsNamedAsTheCauseBeforeAnyWaitForExecutors() throws IOException {
    try (Spark spark =
        Spark.standalone(new SparkConf().set("spark.dynamicAllocation.enabled", "true"))) {
      assertThatThrownBy(
              () ->
                  SparkGroups.mapPartitions(
                      spark.partitions(2), Map.of("form-timeout", "2"), SparkContract::sum))
          .isInstanceOf(DistributedConfigurationException.class)
          .hasMessageContainingAll("spark.dynamicAllocation.enabled", "Set it to false");
    }
  }
}
