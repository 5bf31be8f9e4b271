package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.link.EncryptedLink;
import io.nuvec.distributed.internal.link.FramedLink;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.link.TcpLink;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.util.Encoder;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.BiFunction;

/**
 * Settles with each peer what carries their data: the first kind of {@link LinkOffer} that both can
 * use, and else their sockets. A rank takes each step with all its peers before the next, so no two
 * wait for each other.
 */
final class LinkChoice implements Closeable {
  /** Best first. */
  private static final List<BiFunction<GroupSettings, Integer, LinkOffer>> KINDS =
      List.of(SharedMemoryOffer::new);

  private final GroupSettings settings;
  private final int ownMember;
  private final Map<Integer, List<Link>> links = new TreeMap<>();

  LinkChoice(GroupSettings settings, int ownMember) {
    this.settings = settings;
    this.ownMember = ownMember;
  }

  /** Turns each peer's connections into links, and closes those that are not needed. */
  Map<Integer, List<Link>> settle(
      Map<Integer, List<Connection>> connections, Negotiation negotiation) throws IOException {

    for (var kind : KINDS) {
      List<Pair> pairs = new ArrayList<>();
      connections.forEach(
          (peer, toPeer) -> {
            if (!links.containsKey(peer)) {
              pairs.add(new Pair(peer, toPeer, kind.apply(settings, toPeer.get(0).peer())));
            }
          });
      try {
        negotiate(pairs, negotiation);
      } finally {
        pairs.forEach(pair -> pair.offer().close());
      }
    }
    boolean encrypt = settings.encryption() != GroupSettings.Encryption.NONE;
    connections.forEach(
        (peer, toPeer) ->
            links.computeIfAbsent(
                peer, unused -> toPeer.stream().map(one -> linkOf(one, encrypt)).toList()));
    return links;
  }

  @Override
  public void close() {
    links.values().forEach(made -> made.forEach(Link::close));
  }

  private static Link linkOf(Connection connection, boolean encrypt) {
    Link link = new FramedLink(TcpLink.watched(connection.channel()));
    return encrypt ? new EncryptedLink(link, Objects.requireNonNull(connection.ciphers())) : link;
  }

  private void negotiate(List<Pair> pairs, Negotiation negotiation) throws IOException {
    List<Pair> higher = pairs.stream().filter(pair -> pair.first().peer() > ownMember).toList();
    List<Pair> lower = pairs.stream().filter(pair -> pair.first().peer() < ownMember).toList();
    for (Pair pair : higher) {
      pair.first().send(pair.offer().offer());
    }
    for (Pair pair : lower) {
      pair.tell(pair.offer().answer(negotiation.receive(pair.first())));
    }
    for (Pair pair : higher) {
      boolean confirmed = pair.offer().confirm(negotiation.receive(pair.first()).flag());
      pair.tell(confirmed);
      useIf(confirmed, pair);
    }
    for (Pair pair : lower) {
      useIf(negotiation.receive(pair.first()).flag(), pair);
    }
  }

  private void useIf(boolean confirmed, Pair pair) throws IOException {
    if (confirmed) {
      links.put(pair.peer(), List.of(pair.offer().link(pair.first())));
      pair.connections().stream().skip(1).forEach(Connection::close);
    }
  }

  private record Pair(int peer, List<Connection> connections, LinkOffer offer) {
    Connection first() {
      return connections.get(0);
    }

    void tell(boolean yes) throws IOException {
      first().send(new Encoder().flag(yes).toBytes());
    }
  }
}
