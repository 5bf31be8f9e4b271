package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.util.Uninlined;
import org.jspecify.annotations.Nullable;

/** The transfers in one direction of one link, in order. A step moves one piece at most. */
abstract class TransferQueue implements Uninlined.Step {
  final Link link;
  final CallContext call;
  @Nullable Transfer first;

  /** What has yet to pass of the header, which goes before a call's first bytes. */
  int headerBytesDue;

  private @Nullable Transfer last;
  private long epoch;

  TransferQueue(Link link, CallContext call) {
    this.link = link;
    this.call = call;
  }

  final void add(Transfer transfer) {
    beginCall();
    if (first == null || last == null) {
      first = transfer;
    } else {
      last.next = transfer;
    }
    last = transfer;
  }

  final void beginCall() {
    if (epoch != call.epoch) {
      epoch = call.epoch;
      headerBytesDue = call.headerBytes;
    }
  }
}
