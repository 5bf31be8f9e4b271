package io.nuvec.distributed.internal.control;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.link.Sockets;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.net.UnknownHostException;
import java.nio.channels.ServerSocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Binds a rank's own addresses. */
final class ServerSockets {
  private static final Logger log = LoggerFactory.getLogger(ServerSockets.class);
  private static final int BACKLOG = 1024;
  private static final Set<List<HostPort>> warnedOf = ConcurrentHashMap.newKeySet();

  private ServerSockets() {}

  static List<ServerSocketChannel> bind(List<HostPort> addresses, Identity self, FormingWait wait) {
    List<InetSocketAddress> resolved =
        addresses.stream().map(address -> resolve(address, self.rank(), wait)).toList();
    List<ServerSocketChannel> servers = new ArrayList<>();
    for (int i = 0; i < addresses.size(); i++) {
      try {
        ServerSocketChannel server = ServerSocketChannel.open();
        servers.add(server);
        server.setOption(StandardSocketOptions.SO_REUSEADDR, true);
        server.bind(resolved.get(i), BACKLOG).configureBlocking(false);
      } catch (IOException | UnsupportedOperationException | IllegalArgumentException e) {
        servers.forEach(Sockets::closeQuietly);
        throw cannotListen(self.rank(), addresses.get(i), e);
      }
    }
    boolean exposed = !resolved.stream().allMatch(own -> own.getAddress().isLoopbackAddress());
    if (exposed && !self.hasKey() && warnedOf.add(addresses)) {
      log.warn(
          "rank {} listens on {} without a key, so anyone who can reach it can join the group or"
              + " read its data. Set NUVEC_DISTRIBUTED_KEY on every rank.",
          self.rank(),
          addresses);
    }
    return servers;
  }

  /** A container's own name may resolve only some time after it has started. */
  private static InetSocketAddress resolve(HostPort address, int rank, FormingWait wait) {
    while (true) {
      try {
        return new InetSocketAddress(InetAddress.getByName(address.host()), address.port());
      } catch (UnknownHostException e) {
        wait.pause(
            () ->
                new Awaited(
                    "rank " + rank + " could not listen on " + address,
                    "the name does not resolve",
                    "Correct the name"));
      }
    }
  }

  private static DistributedConfigurationException cannotListen(
      int rank, HostPort address, Exception cause) {
    String reason = cause instanceof IOException io ? Sockets.reason(io) : cause.toString();
    String wayOut =
        reason.contains("in use")
            ? "Stop the process that holds the port, or give this rank another"
            : "Check this process's rank, and give that rank an address of this machine";
    return new DistributedConfigurationException(
        ("rank %d cannot listen on %s (%s). %s in nuvec.distributed.ring.hosts, the hostfile"
                + " (MLX_HOSTFILE) or nuvec.distributed.jaccl.coordinator.")
            .formatted(rank, address, reason, wayOut),
        cause);
  }
}
