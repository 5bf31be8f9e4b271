package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.net.Primitives;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/**
 * Where the ranks of a child communicator wait for each other. Each sends its leader a random
 * ticket, and the leader answers with a session once it holds one from all. A rank may give up and
 * ask again at any moment: an answer to an old ticket calls that attempt off.
 */
final class ChildRendezvous {
  private static final long WITHDRAWN = 0;

  private final Node node;
  private final Map<Long, Request> ownRequests = new HashMap<>();

  /** On a leader, by communicator and member. They may come before the leader's own request. */
  private final Map<Long, Map<Integer, Ticket>> tickets = new HashMap<>();

  ChildRendezvous(Node node) {
    this.node = node;
  }

  void enter(RelayedChannel channel) {
    Request request = new Request(channel, Roster.newSession());
    ownRequests.put(channel.id(), request);
    tellLeader(channel, request.ticket());
  }

  void leave(RelayedChannel channel) {
    Request request = ownRequests.get(channel.id());
    if (request != null && request.channel().equals(channel)) {
      ownRequests.remove(channel.id());
      tellLeader(channel, WITHDRAWN);
    }
  }

  void joined(Envelope join) throws ProtocolException {
    Decoder content = new Decoder(join.content());
    Ticket ticket = new Ticket(content.i64(), content.i64());
    Map<Integer, Ticket> held = tickets.computeIfAbsent(join.subject(), id -> new HashMap<>());
    held.put(join.from(), ticket);
    held.values().removeIf(one -> one.number() == WITHDRAWN);
    Request own = ownRequests.get(join.subject());
    if (held.isEmpty() || (own != null && openIfComplete(own, held))) {
      tickets.remove(join.subject());
    }
  }

  void opened(Envelope open) throws ProtocolException {
    Decoder content = new Decoder(open.content());
    long ticket = content.i64();
    long session = content.i64();
    Request own = ownRequests.get(open.subject());
    if (own != null && own.ticket() == ticket) {
      admit(own, session);
    } else {
      GiveUp late = new GiveUp(node.roster().rank(), "it had stopped waiting", false);
      node.post(open.from(), Envelope.Kind.GIVE_UP, session, late.encode());
    }
  }

  private boolean openIfComplete(Request own, Map<Integer, Ticket> held) {
    RankMap ranks = own.channel().ranks();
    long digest = digestOf(ranks);
    boolean complete =
        held.size() >= ranks.size()
            && ranks.members().stream()
                .map(held::get)
                .allMatch(ticket -> ticket != null && ticket.digestOfRanks() == digest);
    if (complete) {
      long session = Roster.newSession();
      admit(own, session);
      for (int peer : ranks.farthestFirst()) {
        long ticket = Objects.requireNonNull(held.get(ranks.member(peer))).number();
        byte[] content = new Encoder().i64(ticket).i64(session).toBytes();
        node.post(ranks.member(peer), Envelope.Kind.OPEN, own.channel().id(), content);
      }
    }
    return complete;
  }

  private void admit(Request own, long session) {
    ownRequests.remove(own.channel().id());
    own.channel().opened(session);
  }

  private void tellLeader(RelayedChannel channel, long ticket) {
    byte[] content = new Encoder().i64(ticket).i64(digestOf(channel.ranks())).toBytes();
    node.post(channel.ranks().member(RankMap.LEADER), Envelope.Kind.JOIN, channel.id(), content);
  }

  /** Ranks that list the members differently must not end up in one communicator. */
  private static long digestOf(RankMap ranks) {
    Encoder members = new Encoder();
    ranks.members().forEach(members::u16);
    return ByteBuffer.wrap(Primitives.sha256(members.toBytes())).getLong();
  }

  private record Request(RelayedChannel channel, long ticket) {}

  private record Ticket(long number, long digestOfRanks) {}
}
