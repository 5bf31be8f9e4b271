package io.nuvec.sample;

import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Host;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.TestBed;
import io.nuvec.sample.Searches.Search;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.json.JsonMapper;

/** Three hosts on a bridge, as in a StatefulSet: the same settings for all, and no rank. */
class NamespacesIT {
  private static final Map<String, String> SETTINGS =
      Map.of(
          "NUVEC_DISTRIBUTED_RING_HOSTS", "app-{0..2}.app:32323",
          "NUVEC_DISTRIBUTED_STARTUP", "background",
          "NUVEC_DISTRIBUTED_SHARED_MEMORY", "false",
          "NUVEC_DISTRIBUTED_KEY", "a key for this test alone");

  @RegisterExtension final TestBed bed = new TestBed();

  @Test
  void ranksFindThemselvesAndEachOtherByHostName() throws Exception {
    Prerequisites.requireFullRun();
    List<Host> hosts = Stream.of("app-0", "app-1", "app-2").map(bed::host).toList();
    hosts.forEach(host -> bed.resolve(host.name() + ".app", host.address()));
    List<Child> ranks = hosts.stream().map(host -> host.start(App.command(), SETTINGS)).toList();

    for (Child rank : ranks) {
      App.awaitReferenceScore(rank);
    }
    for (int rank = 0; rank < hosts.size(); rank++) {
      Search search = Searches.ALL.get(rank);
      String curl =
          "curl -sf --noproxy '*' --retry 30 --retry-connrefused --retry-delay 1 --json '%s' http://127.0.0.1:%d/search"
              .formatted(search.json(), 8080 + rank);
      search.check(JsonMapper.shared().readTree(hosts.get(rank).run(curl)));
    }
  }
}
