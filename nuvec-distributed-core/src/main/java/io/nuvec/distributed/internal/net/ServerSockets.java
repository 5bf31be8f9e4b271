package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.config.HostPort;
import java.io.Closeable;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.net.UnknownHostException;
import java.nio.channels.ServerSocketChannel;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A rank's listening sockets: for each of its entries, one on every local address of that host. */
final class ServerSockets implements Closeable {
  private static final Logger log = LoggerFactory.getLogger(ServerSockets.class);
  private static final int BACKLOG = 1024;

  private final Map<ServerSocketChannel, Integer> entryOfChannel = new LinkedHashMap<>();
  private int entries;

  private ServerSockets() {}

  /**
   * Tries until forming is out of time. A container's name may resolve late or at first give its
   * old address, and the port may be held by an outgoing connection or a process that is ending.
   */
  static ServerSockets bind(List<HostPort> own, Identity self, FormingWait wait) {
    ServerSockets sockets = new ServerSockets();
    try (Rollback rollback = new Rollback()) {
      rollback.add(sockets);
      own.forEach(entry -> sockets.add(entry, self.rank(), wait));

      return rollback.commit(sockets);
    }
  }

  Set<ServerSocketChannel> channels() {
    return entryOfChannel.keySet();
  }

  int entries() {
    return entries;
  }

  /** The index of the entry that the socket was bound for. */
  int entryOf(ServerSocketChannel channel) {
    return Objects.requireNonNull(entryOfChannel.get(channel));
  }

  @Override
  public void close() {
    channels().forEach(Sockets::closeQuietly);
  }

  private void add(HostPort entry, int rank, FormingWait wait) {
    for (boolean first = true; ; first = false) {
      try {
        open(entry).forEach(channel -> entryOfChannel.put(channel, entries));
        entries++;
        return;
      } catch (IOException e) {
        pauseOrGiveUp(rank, entry, e, first, wait);
      }
    }
  }

  private static List<ServerSocketChannel> open(HostPort entry) throws IOException {
    List<ServerSocketChannel> opened = new ArrayList<>();
    int port = entry.port();
    for (InetAddress address : ListenAddresses.localAddresses(entry)) {
      try {
        ServerSocketChannel server = ServerSocketChannel.open();
        opened.add(server);
        server.setOption(StandardSocketOptions.SO_REUSEADDR, true).configureBlocking(false);
        server.bind(new InetSocketAddress(address, port), BACKLOG);
        // If the system chose the port, the entry's other addresses get the same one.
        port = server.socket().getLocalPort();
      } catch (IOException e) {
        opened.forEach(Sockets::closeQuietly);
        throw e instanceof BindException ? ListenAddresses.portIsTaken(entry, address) : e;
      }
    }
    return opened;
  }

  private static void pauseOrGiveUp(
      int rank, HostPort entry, IOException failure, boolean first, FormingWait wait) {
    String what = "rank " + rank + " could not listen on " + entry;
    if (!(failure instanceof AddressException obstacle)) {
      String wayOut =
          failure instanceof UnknownHostException ? "Correct the name" : "Check this machine";
      wait.pause(() -> new WaitReason(what, Sockets.reason(failure), wayOut));
      return;
    }
    String message = obstacle.explain("rank " + rank + " cannot listen on " + entry);
    if (obstacle.isPermanent()) {
      throw new DistributedConfigurationException(message, obstacle);
    }
    if (first) {
      log.warn("{} It tries again until form-timeout.", message);
    }
    try {
      wait.pause(() -> new WaitReason(what, Sockets.reason(obstacle), obstacle.wayOut()));
    } catch (GroupUnavailableException outOfTime) {
      throw new DistributedConfigurationException(message, outOfTime);
    }
  }
}
