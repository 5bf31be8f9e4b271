package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.internal.monitor.Notice;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import io.nuvec.distributed.spring.template.internal.Answer.Outcome;
import io.nuvec.distributed.spring.template.internal.Event.Answered;
import io.nuvec.distributed.spring.template.internal.Event.Ended;
import io.nuvec.distributed.spring.template.internal.Event.Leaving;
import io.nuvec.distributed.spring.template.internal.Event.Linked;
import io.nuvec.distributed.spring.template.internal.Event.Offer;
import io.nuvec.distributed.spring.template.internal.Event.Posted;
import io.nuvec.distributed.spring.template.internal.Event.Stuck;
import io.nuvec.distributed.spring.template.internal.Event.Wanted;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The bytes of a rank's {@link Greeting}, and of its {@link Event}s in one round. */
final class Messages {
  private static final int OFFER = 0;
  private static final int WANTED = 1;
  private static final int LINKED = 2;
  private static final int ANSWERED = 3;
  private static final int STUCK = 4;
  private static final int ENDED = 5;
  private static final int LEAVING = 6;
  private static final int POSTED = 7;

  private Messages() {}

  static byte[] encode(Greeting greeting) {
    Encoder out = new Encoder().i64(greeting.randomId()).u16(greeting.listeners().size());
    greeting
        .listeners()
        .forEach(
            one ->
                out.text(one.name())
                    .u16(one.concurrency())
                    .flag(one.takesGroup())
                    .i64(one.shape()));
    out.u16(greeting.bulletins().size());
    greeting.bulletins().forEach((topic, said) -> out.text(topic).bytes(said));
    greeting.lastStarts().forEach(start -> out.u16(start.origin()).i64(start.id()));
    return out.toBytes();
  }

  static Greeting decodeGreeting(byte[] message) throws ProtocolException {
    Decoder in = new Decoder(message);
    Greeting greeting =
        new Greeting(in.i64(), new ArrayList<>(), new HashMap<>(), new ArrayList<>());
    for (int left = in.u16(); left > 0; left--) {
      greeting.listeners().add(new Catalog.Entry(in.text(), in.u16(), in.flag(), in.i64()));
    }
    for (int left = in.u16(); left > 0; left--) {
      greeting.bulletins().put(in.text(), in.bytes());
    }
    while (in.hasMore()) {
      greeting.lastStarts().add(new LastStarts.Start(in.u16(), in.i64()));
    }
    return greeting;
  }

  static byte[] encode(List<Event> events) {
    Encoder out = new Encoder();
    for (Event event : events) {
      if (event instanceof Offer offer) {
        encode(out.u8(OFFER).u16(offer.pool()).i64(offer.backlogNanos()), offer.invocation());
      } else if (event instanceof Wanted wanted) {
        out.u8(WANTED).u16(wanted.pool());
      } else if (event instanceof Linked linked) {
        out.u8(LINKED).u16(linked.slot()).text(linked.failure());
      } else if (event instanceof Answered answered) {
        Answer answer = answered.answer();
        Payload result = answered.sharesResult() ? answer.result() : Payload.NULL;
        out.u8(ANSWERED).u16(answered.slot()).choice(answer.outcome());
        out.u16(answer.culprit() + 1).text(answer.why());
        result.encode(out);
      } else if (event instanceof Stuck stuck) {
        out.u8(STUCK).u16(stuck.slot());
      } else if (event instanceof Ended ended) {
        out.u8(ENDED).u16(ended.slot()).flag(ended.usage().up());
        Notice.encodeTally(out, ended.usage().calls());
      } else if (event instanceof Posted posted) {
        out.u8(POSTED).text(posted.topic()).bytes(posted.news());
      } else {
        out.u8(LEAVING);
      }
    }
    return out.toBytes();
  }

  static List<Event> decodeEvents(byte[] message, int sender, int ranks) throws ProtocolException {
    Decoder in = new Decoder(message);
    List<Event> events = new ArrayList<>();
    while (in.hasMore()) {
      int code = in.u8();
      events.add(
          switch (code) {
            case OFFER -> new Offer(in.u16(), in.i64(), decodeInvocation(in, sender));
            case WANTED -> new Wanted(in.u16());
            case LINKED -> new Linked(in.u16(), in.text());
            case ANSWERED -> new Answered(in.u16(), decodeAnswer(in), true);
            case STUCK -> new Stuck(in.u16());
            case ENDED ->
                new Ended(in.u16(), new Links.Usage(in.flag(), Notice.decodeTally(in, ranks)));
            case LEAVING -> new Leaving();
            case POSTED -> new Posted(in.text(), in.bytes());
            default -> throw new ProtocolException("an event has the unknown type " + code);
          });
    }
    return events;
  }

  private static void encode(Encoder out, Invocation invocation) {
    Content content = invocation.content();
    Payload payload = content.payload();
    out.choice(payload.kind()).choice(payload.dtype()).i64(invocation.payloadLength());
    out.bytes((invocation.isInline() ? payload : Payload.NULL).bytes());
    out.u16(content.headers().size());
    content.headers().forEach((name, value) -> out.text(name).text(value));
    out.text(content.listener())
        .choice(content.results())
        .bytes(content.route())
        .flag(content.misfits());
    out.i64(invocation.id()).i64(invocation.waitedNanos()).i64(invocation.remainingNanos());
  }

  private static Invocation decodeInvocation(Decoder in, int origin) throws ProtocolException {
    Payload.Kind kind = in.choice(Payload.Kind.class);
    DType dtype = in.choice(DType.class);
    int length = Math.toIntExact(in.i64());
    Payload payload = new Payload(kind, dtype, in.bytes());
    Map<String, String> headers = new HashMap<>();
    for (int left = in.u16(); left > 0; left--) {
      headers.put(in.text(), in.text());
    }
    Content content =
        new Content(in.text(), in.choice(Results.class), payload, in.bytes(), in.flag(), headers);
    return new Invocation(origin, in.i64(), in.i64(), in.i64(), content, length);
  }

  private static Answer decodeAnswer(Decoder in) throws ProtocolException {
    return new Answer(in.choice(Outcome.class), in.u16() - 1, in.text(), Payload.decode(in), null);
  }
}
