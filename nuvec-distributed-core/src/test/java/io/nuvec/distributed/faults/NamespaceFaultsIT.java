package io.nuvec.distributed.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.support.TestBed;
import io.nuvec.distributed.support.TestBed.Filter;
import io.nuvec.distributed.support.Trial;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Faults that need a network or a file system of the test's own. */
class NamespaceFaultsIT {
  private static final Duration TIMEOUT = Duration.ofSeconds(1);

  @RegisterExtension final TestBed bed = new TestBed();
  @RegisterExtension final Trial trial = new Trial();

  @Test
  void aRankWhosePacketsAreDroppedIsNamedAndComesBack() throws InterruptedException {
    Cluster cluster = trial.own(Cluster.on(bed.hosts(3)));
    cluster.set(Setting.TIMEOUT, TIMEOUT).set(Setting.FORM_TIMEOUT, 30).form();
    assertCutIsNamed(cluster, "idle", 0);

    long generation = cluster.work();
    Filter cut = bed.cut(cluster.host(1));
    Thread.sleep(TIMEOUT.toMillis() / 4);
    cut.remove();
    assertThat(cluster.work()).isEqualTo(generation);

    assertCutIsNamed(cluster, "in a call", 2);
    cluster.work();
  }

  @ParameterizedTest
  @CsvSource({"64k, no space left on device", "64m, joined the ring"})
  void aFullOrSeparateSharedMemoryFolderMeansTcp(String room, String logged) {
    String mount = "mount -t tmpfs -o size=" + room + " tmpfs /dev/shm && exec \"$@\"";
    Cluster cluster = trial.own(new Cluster(2, /* sharedMemory= */ true));
    cluster.wrap(rank -> List.of("unshare", "--mount", "sh", "-c", mount, "sh"));

    assertThat(cluster.form()).extracting(Event::text).containsOnly("[tcp]");
    cluster.work();
    assertThat(cluster.child(0).output()).contains(logged);
    assertThat(Path.of("/proc/" + cluster.child(0).process().pid() + "/root/dev/shm"))
        .isEmptyDirectory();
  }

  private void assertCutIsNamed(Cluster cluster, String when, int victim)
      throws InterruptedException {
    long start = System.currentTimeMillis();
    Filter cut = bed.cut(cluster.host(victim));
    List<Event> downs = new ArrayList<>(cluster.awaitBlameOn(victim));
    downs.add(cluster.await("DOWN", victim));
    Cluster.assertWithin("packets dropped " + when, start, downs, TIMEOUT.plusSeconds(2));
    Thread.sleep(500);
    cut.remove();
    long mended = System.currentTimeMillis();
    List<Event> ups = cluster.await("UP", cluster.ranks());
    Cluster.assertWithin("packets pass again", mended, ups, Trial.SOON);
    assertThat(Cluster.generationOf(ups)).isEqualTo(Cluster.generationOf(downs) + 1);
  }
}
