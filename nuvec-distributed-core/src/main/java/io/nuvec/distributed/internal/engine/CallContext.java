package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.memory.Memory;
import java.io.IOException;

/** What all transfers of the current call share: its headers and its reduction. */
final class CallContext {
  final Reducer reducer = new Reducer();

  /** Zero on a wire without headers. */
  final int headerBytes;

  final Memory outgoing = Memory.allocate(Call.HEADER_BYTES);

  private long number;
  private long count;
  private long shape;

  DType type = DType.UINT8;
  ReduceOp op = ReduceOp.SUM;

  /** Changes with each call, so that a link can tell when a header is due. */
  long epoch;

  CallContext(boolean headers) {
    headerBytes = headers ? Call.HEADER_BYTES : 0;
  }

  void announce(long number, long count, long shape) {
    outgoing.setBits(0, Long.BYTES, number);
    outgoing.setBits(Long.BYTES, Long.BYTES, count);
    outgoing.setBits(2 * Long.BYTES, Long.BYTES, shape);
  }

  void expect(long number, long count, long shape) {
    this.number = number;
    this.count = count;
    this.shape = shape;
  }

  /** Throws unless the header at that offset is the expected one. */
  void verify(Memory header, long offset) throws UnexpectedHeader {
    long theirNumber = header.getBits(offset, Long.BYTES);
    long theirCount = header.getBits(offset + Long.BYTES, Long.BYTES);
    long theirShape = header.getBits(offset + 2 * Long.BYTES, Long.BYTES);
    if (theirNumber != number || theirCount != count || theirShape != shape) {
      throw new UnexpectedHeader(new Call(theirNumber, theirCount, theirShape));
    }
  }

  static final class UnexpectedHeader extends IOException {
    final Call theirs;

    UnexpectedHeader(Call theirs) {
      this.theirs = theirs;
    }
  }
}
