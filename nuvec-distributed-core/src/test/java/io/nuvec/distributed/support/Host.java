package io.nuvec.distributed.support;

import io.nuvec.distributed.internal.config.HostPort;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** A machine of a {@link TestBed}. Its interface is {@code eth0}. */
public final class Host {
  private static final int PROXY_PORT_OFFSET = 1000;
  private static final Pattern SOCKET_LINE =
      Pattern.compile("\\S+:(\\d+) +\\S+:(\\d+) .* bytes_received:(\\d+)");

  final Namespace namespace;

  private final String name;
  private final String address;
  private final String address6;
  private final Map<String, List<String>> names = new LinkedHashMap<>();

  Host(Namespace namespace, String name, String address, String address6) {
    this.namespace = namespace;
    this.name = name;
    this.address = address;
    this.address6 = address6;
    names.put("localhost", List.of("127.0.0.1"));
  }

  /** An open TCP connection, as this host sees it. */
  public record Connection(int localPort, int remotePort, long bytesReceived) {
    /** Systems take the ports of outgoing connections from above those that tests listen on. */
    public int diallersPort() {
      return Math.max(localPort, remotePort);
    }
  }

  public String name() {
    return name;
  }

  public String address() {
    return address;
  }

  public String address6() {
    return address6;
  }

  /** This host by name. Every port is free on a new host. */
  public HostPort at(int port) {
    return new HostPort(name, port);
  }

  /** The words to put before a command to run it on this host. */
  public List<String> prefix() {
    return namespace.prefix();
  }

  /** Starts a process, which ends with the test bed at the latest. */
  public Child start(List<String> command, Map<String, String> environment) {
    return namespace.start(command, environment);
  }

  /** Runs a shell script, which must succeed, and returns its output. */
  public String run(String script) {
    return namespace.run(script);
  }

  /** From now on the name gives these addresses, or none, on this host alone. */
  public void resolve(String hostName, String... addresses) {
    resolve(Map.of(hostName, List.of(addresses)));
  }

  /**
   * Puts HAProxy before a port, as a service mesh does: connections from other hosts go to the
   * proxy, which dials the port. While no proxy runs, they are refused.
   *
   * @param options further lines for the proxy's {@code listen} section
   */
  public Child proxy(int port, String... options) {
    int own = port + PROXY_PORT_OFFSET;
    run(
        """
        cat >/run/haproxy-%1$d.cfg <<END
        global
          nbthread 1
          maxconn 256
        listen rank
          bind :%2$d
          retries 0
          timeout connect 5s
          timeout client 1h
          timeout server 1h
          server rank %3$s:%1$d
          %4$s
        END
        nft 'add table ip proxy%1$d; flush table ip proxy%1$d
          add chain ip proxy%1$d in { type nat hook prerouting priority dstnat; }
          add rule ip proxy%1$d in tcp dport %1$d redirect to %2$d'
        """
            .formatted(port, own, address, String.join("\n", options)));
    Child proxy = start(List.of("haproxy", "-db", "-f", "/run/haproxy-" + port + ".cfg"), Map.of());
    awaitListener(own);
    return proxy;
  }

  /** Has HAProxy pass connections on from one address of this host to any other. */
  public void forward(HostPort from, HostPort to) {
    String file = "/run/forward-" + from.port() + ".cfg";
    run(
        """
        cat >%s <<END
        global
          nbthread 1
          maxconn 256
        listen sidecar
          bind %s
          retries 0
          timeout connect 5s
          timeout client 1h
          timeout server 1h
          server next %s
        END
        """
            .formatted(file, from, to));
    start(List.of("haproxy", "-db", "-f", file), Map.of());
    awaitListener(from.port());
  }

  /** From now on, appends every packet on {@code eth0} to the file of this host that it returns. */
  public String capture() throws InterruptedException {
    String script =
        """
        import socket
        link = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(3))
        link.bind(('eth0', 0))
        with open('/run/capture', 'wb', buffering=0) as file:
            print('capturing')
            while True:
                file.write(link.recv(1 << 17))
        """;
    start(List.of("python3", "-uc", script), Map.of()).awaitLine("capturing", Trial.SOON);
    return "/run/capture";
  }

  /** Waits until something listens on the port, without dialling it. */
  public void awaitListener(int port) {
    run("until ss -Hltn sport = %d | grep -q .; do sleep 0.05; done".formatted(port));
  }

  /** Of the connections to other hosts, the one that has brought the most bytes. */
  public Connection busiestConnection() {
    return SOCKET_LINE
        .matcher(run("ss -HtinO state established not dst " + address))
        .results()
        .map(
            line ->
                new Connection(
                    Integer.parseInt(line.group(1)),
                    Integer.parseInt(line.group(2)),
                    Long.parseLong(line.group(3))))
        .max(Comparator.comparingLong(Connection::bytesReceived))
        .orElseThrow();
  }

  /** Both ends see a reset. */
  public void reset(Connection connection) {
    run(
        "ss --kill --tcp sport = %d dport = %d"
            .formatted(connection.localPort(), connection.remotePort()));
  }

  /** As a NAT: passes connections to its own port on to the host behind it, as Docker does. */
  public void publish(int port, HostPort inside) {
    run(
        "nft add rule ip nat in ip daddr %s tcp dport %d dnat to %s"
            .formatted(address, port, inside));
  }

  /** As a NAT: forgets a connection after it has been silent for so long, and tells nobody. */
  public void forgetFlowsAfter(Duration idle) {
    run("sysctl -w net.netfilter.nf_conntrack_tcp_timeout_established=" + idle.toSeconds());
  }

  /** As a NAT: forgets all connections now, as if it had restarted. */
  public void forgetFlows() {
    run("conntrack --flush");
  }

  @Override
  public String toString() {
    return name;
  }

  /** Mounts a new file over the old, so that no look-up sees one that is half written. */
  synchronized void resolve(Map<String, List<String>> changes) {
    names.putAll(changes);
    StringBuilder lines = new StringBuilder();
    names.forEach((known, all) -> all.forEach(one -> lines.append(one + " " + known + "\n")));
    run(
        "file=$(mktemp -p /run); chmod a+r $file; printf %%s '%s' >$file; mount --bind $file /etc/hosts"
            .formatted(lines));
  }
}
