package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.engine.Call;
import io.nuvec.distributed.internal.engine.CallCounts.Tally;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the ranks of a formed communicator tell each other. Most notices spread to every rank. */
public sealed interface Notice {
  // Forming uses the codes below 16 on the same connections.
  int HEARTBEAT = 16;
  int FAILED = 17;
  int GOODBYE = 18;
  int STATUS = 19;
  int SENT = 20;
  int BUSY = 21;
  int PROGRESS = 22;
  int LAYOUT = 30;
  int HALTED = 23;

  byte[] encode();

  static Notice decode(Decoder in, int size) throws ProtocolException {
    return switch (in.u8()) {
      case FAILED -> Failed.decode(in, size);
      case GOODBYE -> new Goodbye(in.rank(size), decodeTally(in, size), in.text(), in.rank(size));
      case STATUS -> Status.decode(in, size);
      case SENT -> Sent.decode(in, size);
      case BUSY -> new Busy();
      case PROGRESS -> Progress.decode(in, size);
      case LAYOUT -> Layout.decode(in, size);
      case HALTED -> new Halted(in.rank(size), in.i64());
      // A late message of forming, or one of a later release, also shows that the peer is alive.
      default -> new Heartbeat();
    };
  }

  static Encoder encodeTally(Encoder out, Tally tally) {
    out.i64(tally.collectives()).u16(tally.sends().size());
    tally.sends().forEach((peer, sends) -> out.u16(peer).i64(sends).i64(tally.receivesFrom(peer)));
    return out;
  }

  static Tally decodeTally(Decoder in, int size) throws ProtocolException {
    long collectives = in.i64();
    Map<Integer, Long> sends = new HashMap<>();
    Map<Integer, Long> receives = new HashMap<>();
    for (int left = in.u16(); left > 0; left--) {
      int peer = in.rank(size);
      sends.put(peer, in.i64());
      receives.put(peer, in.i64());
    }
    return new Tally(collectives, sends, receives);
  }

  record Heartbeat() implements Notice {
    @Override
    public byte[] encode() {
      return new Encoder().u8(HEARTBEAT).toBytes();
    }
  }

  /** To direct peers: the sender's calling thread cannot tend its links just now. */
  record Busy() implements Notice {
    @Override
    public byte[] encode() {
      return new Encoder().u8(BUSY).toBytes();
    }
  }

  /** In an elastic group: that rank begins no collective after this one, unless another has. */
  record Halted(int rank, long begun) implements Notice {
    @Override
    public byte[] encode() {
      return new Encoder().u8(HALTED).u16(rank).i64(begun).toBytes();
    }
  }

  record Failed(Failure failure) implements Notice {
    static Failed decode(Decoder in, int size) throws ProtocolException {
      Failure failure = new Failure(in.choice(Failure.Kind.class), in.rank(size), in.text());
      if (failure.isOrderly()) {
        throw new ProtocolException("a notice of failure holds none");
      }
      return new Failed(failure);
    }

    @Override
    public byte[] encode() {
      Encoder out = new Encoder().u8(FAILED).choice(failure.kind());
      return out.u16(failure.rank()).text(failure.message()).toBytes();
    }
  }

  /**
   * A rank leaves, having finished these calls.
   *
   * @param origin the rank whose leaving made this one leave, or else this one
   */
  record Goodbye(int rank, Tally finished, String reason, int origin) implements Notice {
    @Override
    public byte[] encode() {
      Encoder out = encodeTally(new Encoder().u8(GOODBYE).u16(rank), finished);
      return out.text(reason).u16(origin).toBytes();
    }
  }

  /**
   * Where a rank stands. Sent only while some rank is stalled, so it costs running calls nothing.
   *
   * @param serial orders one rank's notices, which may arrive by several paths
   * @param forAll whether it is passed on
   */
  record Status(int rank, long serial, Tally begun, @Nullable Call stalledIn, boolean forAll)
      implements Notice {
    static Status decode(Decoder in, int size) throws ProtocolException {
      return new Status(
          in.rank(size),
          in.i64(),
          decodeTally(in, size),
          in.flag() ? new Call(in.i64(), in.i64(), in.i64()) : null,
          in.flag());
    }

    @Override
    public byte[] encode() {
      Encoder out = encodeTally(new Encoder().u8(STATUS).u16(rank).i64(serial), begun);
      out.flag(stalledIn != null);
      if (stalledIn != null) {
        out.i64(stalledIn.number()).i64(stalledIn.count()).i64(stalledIn.shape());
      }
      return out.flag(forAll).toBytes();
    }
  }

  /**
   * Only once fused calls are known to differ: part of a rank's list of buffers.
   *
   * @param first the index in that list of the first of these entries
   * @param last whether the list ends with them
   */
  record Layout(int rank, Call call, long first, List<Long> entries, boolean last)
      implements Notice {
    static Layout decode(Decoder in, int size) throws ProtocolException {
      int rank = in.rank(size);
      Call call = new Call(in.i64(), in.i64(), in.i64());
      long first = in.i64();
      List<Long> entries = new ArrayList<>();
      for (int left = in.u16(); left > 0; left--) {
        entries.add(in.i64());
      }
      return new Layout(rank, call, first, entries, in.flag());
    }

    @Override
    public byte[] encode() {
      Encoder out = new Encoder().u8(LAYOUT).u16(rank);
      out.i64(call.number()).i64(call.count()).i64(call.shape()).i64(first).u16(entries.size());
      entries.forEach(out::i64);
      return out.flag(last).toBytes();
    }
  }

  /** To direct peers: where some ranks stand. */
  record Progress(List<Report> reports) implements Notice {
    static Progress decode(Decoder in, int size) throws ProtocolException {
      List<Report> reports = new ArrayList<>();
      for (int left = in.u16(); left > 0; left--) {
        reports.add(new Report(in.rank(size), in.i64(), RankProgress.decode(in, size)));
      }
      return new Progress(reports);
    }

    @Override
    public byte[] encode() {
      Encoder out = new Encoder().u8(PROGRESS).u16(reports.size());
      reports.forEach(report -> report.progress.encode(out.u16(report.rank).i64(report.serial)));
      return out.toBytes();
    }

    public record Report(int rank, long serial, RankProgress progress) {}
  }

  /** How many messages a rank has sent on each link that can lose one. */
  record Sent(int rank, long serial, List<Count> counts) implements Notice {
    static Sent decode(Decoder in, int size) throws ProtocolException {
      Sent sent = new Sent(in.rank(size), in.i64(), new ArrayList<>());
      for (int left = in.u16(); left > 0; left--) {
        sent.counts.add(new Count(in.rank(size), in.u8(), in.i64()));
      }
      return sent;
    }

    @Override
    public byte[] encode() {
      Encoder out = new Encoder().u8(SENT).u16(rank).i64(serial).u16(counts.size());
      counts.forEach(count -> out.u16(count.peer()).u8(count.link()).i64(count.messages()));
      return out.toBytes();
    }

    public record Count(int peer, int link, long messages) {}
  }
}
