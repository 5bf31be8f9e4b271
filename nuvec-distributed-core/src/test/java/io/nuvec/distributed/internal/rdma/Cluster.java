package io.nuvec.distributed.internal.rdma;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.config.JacclLayout.QueuePairChoice;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Cabled machines for a test, fake or real. The setters change this instance, and return it. */
final class Cluster {
  static final String KEY = "a key of the JACCL tests";

  final int size;
  final HostPort coordinator = new HostPort("127.0.0.1", FreePorts.next());

  private final boolean mesh;
  private final int cables;
  private final List<FakeHost> hosts = new ArrayList<>();
  private FakeFabric fabric;
  private String realDevice;
  private QueuePairChoice queuePair = QueuePairChoice.AUTO;
  private GroupSettings settings = Rings.tcp().settings();

  private Cluster(int size, boolean mesh, int cables) {
    this.size = size;
    this.mesh = mesh;
    this.cables = cables;
  }

  static Cluster mesh(int size, int cables) {
    return new Cluster(size, true, cables);
  }

  static Cluster ring(int size, int cables) {
    return new Cluster(size, false, cables);
  }

  Cluster fake() {
    return fake(Platform.MACOS);
  }

  Cluster fake(Platform platform) {
    fabric = new FakeFabric(platform);
    Stream.generate(fabric::addHost).limit(size).forEach(hosts::add);
    for (int rank = 0; rank < size; rank++) {
      for (Cable cable : Cable.of(layout(rank), rank)) {
        String far = cable.reversed().device(layout(rank));
        fabric.cable(host(rank), cable.device(layout(rank)), host(cable.peer()), far);
      }
    }
    return this;
  }

  /** Every cable starts and ends at this one device of the system's library. */
  Cluster real(String device) {
    realDevice = device;
    return this;
  }

  Cluster queuePair(QueuePairChoice choice) {
    queuePair = choice;
    return this;
  }

  /** The settings are the ring's too, so its builder serves. */
  Cluster settings(Rings builder) {
    settings = builder.settings();
    return this;
  }

  FakeFabric fabric() {
    return fabric;
  }

  FakeHost host(int rank) {
    return hosts.get(rank);
  }

  /** The device at this rank's end of its first cable to the peer. */
  FakeDevice device(int rank, int peer) {
    return host(rank).device(names(rank, peer).get(0));
  }

  JacclLayout layout(int rank) {
    List<List<List<String>>> devices =
        IntStream.range(0, size)
            .mapToObj(from -> IntStream.range(0, size).mapToObj(to -> names(from, to)).toList())
            .toList();
    return new JacclLayout(rank, devices, mesh, coordinator, queuePair);
  }

  List<Group> form() {
    return Ranks.times(size, this::join);
  }

  Group join(int rank) {
    return join(layout(rank), settings, 0);
  }

  Group join(JacclLayout layout, GroupSettings own, long previousGeneration) {
    Verbs verbs = fabric == null ? Verbs.system() : host(layout.rank());
    return JacclBackend.form(verbs, own, layout, previousGeneration, new CallStatistics()).handle();
  }

  private List<String> names(int rank, int peer) {
    int distance = Math.floorMod(peer - rank, size);
    boolean linked = distance != 0 && (mesh || distance == 1 || distance == size - 1);
    return IntStream.range(0, linked ? cables : 0)
        .mapToObj(cable -> realDevice == null ? "rdma_en" + peer + cable : realDevice)
        .toList();
  }
}
