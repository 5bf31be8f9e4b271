package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.elastic.Message.Apply;
import io.nuvec.distributed.internal.elastic.Message.News;
import io.nuvec.distributed.internal.elastic.Message.Ping;
import io.nuvec.distributed.internal.elastic.Message.Pong;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The bytes of the membership messages. */
final class MessageFormat {
  private static final int PING = 0;
  private static final int PONG = 1;
  private static final int APPLY = 2;
  private static final int NEWS = 3;
  private static final int LARGE_PACKETS_LOST = 4;
  private static final int CLOSING = 5;

  private MessageFormat() {}

  static byte[] encode(Message message) {
    Encoder out = new Encoder();
    if (message instanceof Ping ping) {
      writeContacts(start(out, PING, ping).flag(ping.failed()), ping.alsoPing());
    } else if (message instanceof Pong pong) {
      write(start(out, PONG, pong), pong.seniority()).u16(pong.strikes()).text(pong.storeTrouble());
      out.u16(pong.hears().size());
      pong.hears().forEach(out::i64);
    } else if (message instanceof Apply apply) {
      write(start(out, APPLY, apply), apply.seniority());
    } else if (message instanceof News news) {
      writeContacts(start(out, NEWS, news), news.generation().members());
      write(out, news.generation().lineage());
    } else if (message instanceof Message.Closing) {
      start(out, CLOSING, message);
    } else {
      start(out, LARGE_PACKETS_LOST, message);
    }
    return out.toBytes();
  }

  /** Null for a kind of message that a later release has added. */
  static @Nullable Message decode(Decoder in) throws ProtocolException {
    return switch (in.u8()) {
      case PING -> new Ping(readKnown(in), in.flag(), readContacts(in));
      case PONG -> new Pong(readKnown(in), readSeniority(in), in.u16(), in.text(), readIds(in));
      case APPLY -> new Apply(readKnown(in), readSeniority(in));
      case NEWS -> new News(new Generation(in.i64(), in.i64(), readContacts(in), readLineage(in)));
      case LARGE_PACKETS_LOST -> new Message.LargePacketsLost(readKnown(in));
      case CLOSING -> new Message.Closing(readKnown(in));
      default -> null;
    };
  }

  static Encoder write(Encoder out, Contact peer) {
    HostPort address = peer.address();
    return out.i64(peer.id()).text(peer.memberId()).text(address.host()).u16(address.port());
  }

  static Contact readContact(Decoder in) throws ProtocolException {
    return new Contact(in.i64(), in.text(), new HostPort(in.text(), in.u16()));
  }

  private static Encoder start(Encoder out, int code, Message message) {
    return out.u8(code).i64(message.known().number()).i64(message.known().session());
  }

  private static Generation.Id readKnown(Decoder in) throws ProtocolException {
    return new Generation.Id(in.i64(), in.i64());
  }

  private static Encoder write(Encoder out, Lineage lineage) {
    return out.i64(lineage.id()).i64(lineage.age());
  }

  private static Lineage readLineage(Decoder in) throws ProtocolException {
    return new Lineage(in.i64(), in.i64());
  }

  private static Encoder write(Encoder out, Seniority seniority) {
    return write(out, seniority.lineage()).i64(seniority.generation()).u16(seniority.rank());
  }

  private static Seniority readSeniority(Decoder in) throws ProtocolException {
    return new Seniority(readLineage(in), in.i64(), in.u16());
  }

  private static void writeContacts(Encoder out, List<Contact> peers) {
    out.u16(peers.size());
    peers.forEach(peer -> write(out, peer));
  }

  private static List<Contact> readContacts(Decoder in) throws ProtocolException {
    List<Contact> peers = new ArrayList<>();
    for (int left = in.u16(); left > 0; left--) {
      peers.add(readContact(in));
    }
    return peers;
  }

  private static List<Long> readIds(Decoder in) throws ProtocolException {
    List<Long> ids = new ArrayList<>();
    for (int left = in.u16(); left > 0; left--) {
      ids.add(in.i64());
    }
    return ids;
  }
}
