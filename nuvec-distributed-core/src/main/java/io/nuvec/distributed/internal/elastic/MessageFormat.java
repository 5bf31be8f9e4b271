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

  private MessageFormat() {}

  static byte[] encode(Message message) {
    Encoder out = new Encoder();
    if (message instanceof Ping ping) {
      writeContacts(out.u8(PING).i64(ping.known()).flag(ping.failed()), ping.alsoPing());
    } else if (message instanceof Pong pong) {
      write(out.u8(PONG).i64(pong.known()), pong.seniority()).u16(pong.hears().size());
      pong.hears().forEach(out::i64);
    } else if (message instanceof Apply apply) {
      write(out.u8(APPLY).i64(apply.known()), apply.seniority());
    } else if (message instanceof News news) {
      Generation generation = news.generation();
      writeContacts(out.u8(NEWS).i64(news.known()).i64(generation.session()), generation.members());
    }
    return out.toBytes();
  }

  /** Null for a kind of message that a later release has added. */
  static @Nullable Message decode(Decoder in) throws ProtocolException {
    return switch (in.u8()) {
      case PING -> new Ping(in.i64(), in.flag(), readContacts(in));
      case PONG -> new Pong(in.i64(), readSeniority(in), readIds(in));
      case APPLY -> new Apply(in.i64(), readSeniority(in));
      case NEWS -> new News(new Generation(in.i64(), in.i64(), readContacts(in)));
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

  private static Encoder write(Encoder out, Seniority seniority) {
    return out.i64(seniority.generation()).u16(seniority.rank());
  }

  private static Seniority readSeniority(Decoder in) throws ProtocolException {
    return new Seniority(in.i64(), in.u16());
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
