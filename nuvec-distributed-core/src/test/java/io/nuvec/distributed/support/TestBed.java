package io.nuvec.distributed.support;

import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Hosts on a switch that has no way out, made of network namespaces. Names come from each host's
 * own {@code /etc/hosts}, and no DNS server is asked. Any number of test beds can run at once.
 *
 * <pre>{@code
 * @RegisterExtension final TestBed bed = new TestBed();
 *
 * Host a = bed.host("a");
 * Host b = bed.host("b");
 * Child rank = a.start(command, Map.of("NUVEC_DISTRIBUTED_RING_HOSTS", "a:24000,b:24000"));
 * TestBed.Filter cut = bed.cutOneWay(a, b);
 * cut.remove();
 * }</pre>
 *
 * <p>Filters drop TCP packets in the switch, so neither end is told.
 */
public final class TestBed implements BeforeEachCallback, AfterEachCallback, AutoCloseable {
  private static final int SWITCH_MTU = 9000;

  private final List<Namespace> namespaces = new ArrayList<>();
  private final List<Host> hosts = new ArrayList<>();
  private final Map<String, List<String>> names = new LinkedHashMap<>();
  private Namespace theSwitch;
  private int filters;

  /** A rule in the switch, which holds until it is removed. */
  public interface Filter {
    void remove();
  }

  /** A new host with an IPv4 and an IPv6 address. Its name gives the first, on every host. */
  public Host host(String name) {
    int number = hosts.size() + 1;
    Host host = new Host(namespace(name), name, "192.0.2." + number, "2001:db8::" + number);
    plug(host, "eth0", portOf(number), "br0");
    host.run(
        """
        ip address add %s/24 dev eth0
        ip address add %s/64 dev eth0 nodad
        """
            .formatted(host.address(), host.address6()));
    return introduce(host);
  }

  /** Hosts named {@code h0}, {@code h1} and so on. */
  public List<Host> hosts(int count) {
    List<Host> made = new ArrayList<>();
    while (made.size() < count) {
      made.add(host("h" + made.size()));
    }
    return made;
  }

  /**
   * Makes a host into a NAT, with one new host behind it. The NAT drops packets of connections that
   * it does not know, and lets none in until it {@linkplain Host#publish publishes} a port.
   */
  public Host hostBehind(Host nat, String name) {
    Host host = new Host(namespace(name), name, "198.51.100.2", "::1");
    nat.run(
        """
        ip link add name inside type veth peer name eth0 netns %d
        ip address add 198.51.100.1/24 dev inside
        ip link set dev inside up
        nft 'table ip nat {
          chain known { type filter hook prerouting priority mangle; ct state invalid drop; }
          chain in { type nat hook prerouting priority dstnat; }
          chain out { type nat hook postrouting priority srcnat; oifname eth0 masquerade; }
        }'
        sysctl -w net.ipv4.ip_forward=1 net.netfilter.nf_conntrack_tcp_loose=0
        """
            .formatted(host.namespace.id()));
    host.run(
        """
        ip address add %s/24 dev eth0
        ip link set dev eth0 up
        ip route add 192.0.2.0/24 via 198.51.100.1
        """
            .formatted(host.address()));
    return introduce(host);
  }

  /** Gives the host an interface {@code eth1} on a second network, and returns its address. */
  public String secondInterface(Host host) {
    String address = "203.0.113." + numberOf(host);
    plug(host, "eth1", "second" + numberOf(host), "br1");
    host.run("ip address add " + address + "/24 dev eth1");
    return address;
  }

  /** From now on the name gives these addresses, or none, on every host. */
  public void resolve(String name, String... addresses) {
    names.put(name, List.of(addresses));
    hosts.forEach(host -> host.resolve(name, addresses));
  }

  /** Nothing passes to or from the host's {@code eth0}. */
  public Filter cut(Host host) {
    return drop("iifname " + portOf(host), "oifname " + portOf(host));
  }

  /** Nothing passes between the two. Others still reach both. */
  public Filter cut(Host one, Host other) {
    return drop(path(one, other), path(other, one));
  }

  public Filter cutOneWay(Host from, Host to) {
    return drop(path(from, to));
  }

  /** Nothing passes on the one connection that was dialled from this port. */
  public Filter cutFlow(int diallersPort) {
    return drop("tcp sport " + diallersPort, "tcp dport " + diallersPort);
  }

  /** Loses a share of all packets, at random. */
  public Filter lose(int percent) {
    return drop("numgen random mod 100 < " + percent);
  }

  /** A path whose MTU is less than the hosts think, and that sends no ICMP to say so. */
  public Filter dropLargerThan(int bytes) {
    return drop("meta length > " + bytes);
  }

  /** Drops the TCP packets that match any of these nftables expressions. */
  public synchronized Filter drop(String... matches) {
    String table = "bridge filter" + filters++;
    StringBuilder rules = new StringBuilder();
    for (String match : matches) {
      rules.append("meta l4proto tcp ").append(match).append(" drop; ");
    }
    theSwitch.run(
        "nft 'table %s { chain pass { type filter hook forward priority 0; %s}; }'"
            .formatted(table, rules));
    return () -> theSwitch.run("nft delete table " + table);
  }

  /** Slows what reaches the host. */
  public void throttle(Host host, int kilobitsPerSecond) {
    theSwitch.run(
        "tc qdisc replace dev %s root tbf rate %dkbit burst 16k latency 100ms"
            .formatted(portOf(host), kilobitsPerSecond));
  }

  /** Delays each packet to or from the host, with VDE, since not every kernel has netem. */
  public void delay(Host host, Duration eachWay) {
    theSwitch.run(
        """
        ip tuntap add dev near%1$d mode tap
        ip tuntap add dev far%1$d mode tap
        ip link add name slow%1$d up type bridge
        ip link set dev %2$s master slow%1$d
        ip link set dev near%1$d master slow%1$d up
        ip link set dev far%1$d master br0 up
        exec </dev/null >/run/delay%1$d.log 2>&1
        vde_switch --daemon --hub --tap near%1$d --sock /run/delay%1$d
        setsid -f sh -c 'sleep infinity | wirefilter -v /run/delay%1$d:tap://far%1$d -d %3$d'
        until bridge link show dev far%1$d | grep -q forwarding; do sleep 0.05; done
        """
            .formatted(numberOf(host), portOf(host), eachWay.toMillis()));
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    Prerequisites.requireCi("root, and the network tools that .ci/run installs");
  }

  @Override
  public void afterEach(ExtensionContext context) {
    close();
  }

  /** Ends every process on every host. */
  @Override
  public void close() {
    namespaces.forEach(Namespace::close);
  }

  private Namespace namespace(String name) {
    Namespace namespace = new Namespace(name);
    namespaces.add(namespace);
    return namespace;
  }

  private void plug(Host host, String device, String port, String bridge) {
    if (theSwitch == null) {
      theSwitch = namespace("switch");
      theSwitch.run("ip link add name br0 up type bridge; ip link add name br1 up type bridge");
    }
    theSwitch.run(
        "ip link add name %s mtu %d master %s up type veth peer name %s mtu 1500 netns %d"
            .formatted(port, SWITCH_MTU, bridge, device, host.namespace.id()));
    host.run("ip link set dev " + device + " up");
  }

  private Host introduce(Host host) {
    resolve(host.name(), host.address());
    hosts.add(host);
    host.resolve(names);
    return host;
  }

  private String path(Host from, Host to) {
    return "iifname " + portOf(from) + " oifname " + portOf(to);
  }

  private int numberOf(Host host) {
    return hosts.indexOf(host) + 1;
  }

  private String portOf(Host host) {
    return portOf(numberOf(host));
  }

  private static String portOf(int number) {
    return "port" + number;
  }
}
