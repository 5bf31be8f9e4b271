package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.internal.group.SideGroup;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The kinds of bytes that ranks gather on the side group. To the group these are all the same call,
 * so each begins with its kind: else a listener's own gather could pair with another rank's result.
 */
enum Frame {
  LAST_STARTED(1, "began on new links"),
  OFFER(2, "began an invocation"),
  LISTENER_DATA(3, "called allGatherBytes"),
  RESULT(4, "returned"),
  /** Only in an elastic group, which no rank of wire version 1 can be in. */
  GOODBYE_HEARD(5, "heard that a rank leaves");

  private final byte tag;
  private final String deed;

  Frame(int tag, String deed) {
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
    List<ByteBuffer> contents = new ArrayList<>(side.size());
    for (byte[] frame : side.allGatherBytes(own.array())) {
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

  static byte[] rest(ByteBuffer content) {
    byte[] bytes = new byte[content.remaining()];
    content.get(bytes);
    return bytes;
  }
}
