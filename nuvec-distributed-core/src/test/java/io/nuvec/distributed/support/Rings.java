package io.nuvec.distributed.support;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.GroupSettings.Encryption;
import io.nuvec.distributed.internal.config.GroupSettings.WireChoice;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.config.Secret;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.internal.rendezvous.RingBackend;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Forms rings on loopback. The setters change this instance, and return it. */
public final class Rings {
  private Duration timeout = Duration.ofSeconds(30);
  private Duration formTimeout = Duration.ofSeconds(30);
  private Duration callTimeout = Duration.ofSeconds(60);
  private Secret key;
  private Encryption encryption = Encryption.BETWEEN_HOSTS;
  private String groupId = "";
  private WireChoice wire = WireChoice.AUTO;
  private boolean sharedMemory;
  private boolean neighboursOnly;
  private int width = 1;

  public static Rings tcp() {
    return new Rings();
  }

  public Rings timeout(Duration value) {
    timeout = value;
    return this;
  }

  public Rings formTimeout(Duration value) {
    formTimeout = value;
    return this;
  }

  public Rings callTimeout(Duration value) {
    callTimeout = value;
    return this;
  }

  public Rings key(String value, Encryption covered) {
    key = new Secret(value);
    encryption = covered;
    return this;
  }

  public Rings groupId(String value) {
    groupId = value;
    return this;
  }

  public Rings wire(WireChoice value) {
    wire = value;
    return this;
  }

  public Rings sharedMemory(boolean value) {
    sharedMemory = value;
    return this;
  }

  public Rings neighboursOnly() {
    neighboursOnly = true;
    return this;
  }

  public Rings width(int value) {
    width = value;
    return this;
  }

  /** A letter for each rank, such as ABAB. Each letter is a loopback address of its own. */
  public List<Group> formOn(String hosts) {
    Prerequisites.requireLinux("loopback addresses other than 127.0.0.1");
    List<List<HostPort>> addresses = addressesOn(hosts, width);
    return Ranks.times(hosts.length(), rank -> join(rank, addresses, 0));
  }

  public static List<List<HostPort>> addressesOn(String hosts, int width) {
    return hosts
        .chars()
        .mapToObj(letter -> "127.0.0." + (letter - 'A' + 1))
        .map(
            host ->
                Stream.generate(() -> new HostPort(host, FreePorts.next())).limit(width).toList())
        .toList();
  }

  public GroupSettings settings() {
    return new GroupSettings(
        timeout,
        formTimeout,
        callTimeout,
        key,
        encryption,
        groupId,
        wire,
        sharedMemory,
        /* insecure= */ false,
        /* appVersion= */ null);
  }

  public List<Group> form(int size) {
    List<List<HostPort>> hosts = FreePorts.ring(size, width);
    return Ranks.times(size, rank -> join(rank, hosts, 0));
  }

  public Group join(int rank, List<List<HostPort>> hosts, long previousGeneration) {
    RingLayout layout = new RingLayout(rank, hosts);
    return RingBackend.form(
            settings(),
            neighboursOnly ? withPlaceholders(layout) : layout,
            previousGeneration,
            new CallStatistics())
        .handle();
  }

  /** Opens the uncounted child of all ranks. */
  public static Group openChild(Group root) {
    return Communicator.behind(root).openChild(Communicator.UNCOUNTED_CHILD).handle();
  }

  public static void abort(Group group, String message) {
    Communicator.behind(group).abort(group.rank(), message);
  }

  private static RingLayout withPlaceholders(RingLayout layout) {
    List<HostPort> none =
        Collections.nCopies(layout.addressesPerRank(), new HostPort("127.0.0.1", 0));
    List<Integer> near = List.of(layout.left(), layout.rank(), layout.right());
    return new RingLayout(
        layout.rank(),
        IntStream.range(0, layout.size())
            .mapToObj(rank -> near.contains(rank) ? layout.hosts().get(rank) : none)
            .toList());
  }
}
