package io.nuvec.distributed.internal.rendezvous;

import static io.nuvec.distributed.DType.INT32;
import static io.nuvec.distributed.support.Samples.assertHolds;
import static io.nuvec.distributed.support.Samples.reduced;
import static io.nuvec.distributed.support.Samples.value;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Samples.Storage;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which ranks count as one host, on real sockets. */
class HostSurveyTest {
  private List<Group> groups = List.of();

  @AfterEach
  void close() {
    Ranks.close(groups);
  }

  @ParameterizedTest
  @CsvSource({"ABAB, ----, 2", "ABCD, ssss,", "ABCD, s--s, 3", "ABCB, s--s, 2", "AAAA, ----,"})
  void ranksWithOneAddressOrSharedMemoryAreOneHost(String addresses, String sharing, String hosts) {
    Prerequisites.requireLinux("loopback addresses other than 127.0.0.1");
    List<List<HostPort>> list = Rings.addressesOn(addresses, 1);
    groups =
        Ranks.times(
            list.size(),
            rank -> Rings.tcp().sharedMemory(sharing.charAt(rank) == 's').join(rank, list, 0));

    assertThat(groups).extracting(g -> g.health().details().get("hosts")).containsOnly(hosts);
    Ranks.each(groups, HostSurveyTest::sum);
  }

  @Test
  void aLargeGroupThatReachesOnlyNeighboursStaysARing() {
    groups = Rings.tcp().neighboursOnly().formOn("AABBA".repeat(4));

    assertThat(groups.get(0).health().details()).containsEntry("topology", "ring");
    Ranks.each(groups, HostSurveyTest::sum);
  }

  @Test
  void aLargeGroupAndItsSideGroupsFollowTheHosts() {
    groups = Rings.tcp().formOn("ABC".repeat(6));
    List<Integer> few = List.of(9, 1, 16, 3);

    Ranks.each(
        groups,
        group -> {
          sum(group);
          try (Group all = Rings.openChild(group)) {
            assertThat(all.health().details())
                .containsEntry("topology", "hypercube")
                .containsEntry("hosts", "3");
            sum(all);
          }
          if (few.contains(group.rank())) {
            try (Group side = Communicator.behind(group).openChild(1, few).handle()) {
              assertThat(side.health().details())
                  .containsEntry("topology", "mesh")
                  .containsEntry("hosts", "2");
              sum(side);
            }
          }
          group.barrier();
        });
  }

  private static void sum(Group group) {
    for (int count : new int[] {3, 9001}) {
      TypedBuffer data = Storage.DIRECT.of(INT32, count, i -> value(INT32, group.rank(), i));
      group.allSum(data);
      assertHolds(data, i -> reduced(INT32, ReduceOp.SUM, group.size(), i));
    }
  }
}
