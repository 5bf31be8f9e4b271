package io.nuvec.distributed.spring.template;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.internal.group.SideGroup;
import io.nuvec.distributed.spring.template.Invocation.Results;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The kinds of bytes that ranks gather in wire version 1. To the group these are all the same call,
 * so each begins with its kind: else a listener's own gather could pair with another rank's result.
 */
enum Version1Frame {
  LAST_STARTED(1, "began on new links"),
  OFFER(2, "began an invocation"),
  LISTENER_DATA(3, "called allGatherBytes"),
  RESULT(4, "returned");

  private static final int FIXED_BYTES_OF_OFFER = 3 * Long.BYTES + 1 + 2 * Integer.BYTES;

  private final byte tag;
  private final String deed;

  Version1Frame(int tag, String deed) {
    this.tag = (byte) tag;
    this.deed = deed;
  }

  /** A frame of this kind, with room for exactly this much content. */
  ByteBuffer allocate(int contentBytes) {
    return ByteBuffer.allocate(1 + contentBytes).put(tag);
  }

  /** Every rank's content, in rank order. If a rank sent another kind, aborts and throws. */
  @SuppressWarnings("ByteBufferBackingArray") // own comes from allocate
  List<ByteBuffer> exchange(SideGroup side, ByteBuffer own) {
    return open(side, side.allGatherBytes(own.array()));
  }

  /** As {@link #exchange}, for frames that have been gathered. */
  List<ByteBuffer> open(SideGroup side, List<byte[]> frames) {
    List<ByteBuffer> contents = new ArrayList<>(side.size());
    for (byte[] frame : frames) {
      if (frame.length == 0 || frame[0] != tag) {
        String message =
            Failures.differed(
                "rank %d %s, and rank %d did not".formatted(side.rank(), deed, contents.size()));
        side.abort(message);
        throw new CallMismatchException(message);
      }
      contents.add(ByteBuffer.wrap(frame).position(1));
    }
    return contents;
  }

  @SuppressWarnings("EnumOrdinal")
  static ByteBuffer writeOffer(@Nullable Invocation offer) {
    if (offer == null) {
      return OFFER.allocate(0);
    }
    byte[] name = offer.listener().getBytes(UTF_8);
    byte[] inline = (offer.isInline() ? offer.payload() : Payload.NULL).bytes();
    return OFFER
        .allocate(FIXED_BYTES_OF_OFFER + name.length + inline.length)
        .putLong(offer.waitedNanos())
        .putLong(offer.remainingNanos())
        .putLong(offer.id())
        .put((byte) offer.results().ordinal())
        .putInt(name.length)
        .putInt(offer.payloadLength())
        .put(name)
        .put(inline);
  }

  static long waitedNanos(ByteBuffer offer) {
    return offer.getLong(offer.position());
  }

  @SuppressWarnings("EnumOrdinal")
  static Invocation readOffer(int origin, ByteBuffer offer) {
    long waited = offer.getLong();
    long remaining = offer.getLong();
    long id = offer.getLong();
    Results results = Results.values()[offer.get()];
    byte[] name = new byte[offer.getInt()];
    int length = offer.getInt();
    Payload inline = Payload.plain(rest(offer.get(name)));
    return new Invocation(
        origin, id, waited, remaining, results, new String(name, UTF_8), inline, length, Map.of());
  }

  static byte[] rest(ByteBuffer content) {
    byte[] bytes = new byte[content.remaining()];
    content.get(bytes);
    return bytes;
  }
}
