package io.nuvec.distributed.internal.rdma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nuvec.distributed.internal.util.Decoder;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class PlanTest {
  @Test
  void everyDirectionOfEveryCableAndAttemptHasItsOwnKey() {
    List<String> sealed = new ArrayList<>();
    for (byte secret = 0; secret < 2; secret++) {
      Plan plan = new Plan(new byte[] {secret}, List.of());
      for (int rank = 0; rank < 3; rank++) {
        for (Cable cable : Cable.of(Cluster.mesh(3, 2).layout(rank), rank)) {
          sealed.add(HexFormat.of().formatHex(plan.ciphersFor(cable).sending().seal(new byte[8])));
        }
      }
    }

    assertThat(sealed).hasSize(24).doesNotHaveDuplicates();
  }

  @Property(tries = 300)
  void anyBytesAreAPlanOrAnError(@ForAll byte[] bytes) {
    Throwable thrown =
        catchThrowable(() -> assertThat(Plan.decode(new Decoder(bytes), 2).farEnds()).hasSize(2));

    assertThat(thrown == null || thrown instanceof ProtocolException).as("%s", thrown).isTrue();
  }
}
