package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.internal.config.HostPort;
import java.io.IOException;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.json.JsonFactory;

/** The record as JSON. Readers ignore fields that they do not know. */
final class RecordFormat {
  private static final long FORMAT = 1;
  private static final HexFormat HEX = HexFormat.of();
  private static final JsonFactory JSON =
      JsonFactory.builder().enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION).build();

  private RecordFormat() {}

  static String write(RosterRecord record) {
    StringWriter text = new StringWriter();
    try (JsonGenerator out = JSON.createGenerator(ObjectWriteContext.empty(), text)) {
      out.writeStartObject();
      out.writeNumberProperty("format", FORMAT);
      out.writeStringProperty("token", record.token());
      out.writeNumberProperty("generation", record.generation().number());
      out.writeStringProperty("session", HEX.toHexDigits(record.generation().session()));
      writePeers(out.writeName("members"), record.generation().members());
      out.writeNumberProperty("leaseMillis", record.leaseMillis());
      out.writeNumberProperty("renewals", record.renewals());
      out.writeArrayPropertyStart("left");
      record.left().forEach(id -> out.writeString(HEX.toHexDigits(id)));
      out.writeEndArray();
      out.writeArrayPropertyStart("claims");
      record.claims().forEach(claim -> writePeers(out, claim));
      out.writeEndArray();
      out.writeEndObject();
    }
    return text.toString();
  }

  static RosterRecord read(String text) throws UnreadableRecordException {
    try (JsonParser in = JSON.createParser(ObjectReadContext.empty(), text)) {
      in.nextToken();
      Map<?, ?> fields = as(Map.class, readValue(in), "the text");
      long format = count(fields, "format");
      if (format > FORMAT) {
        throw new UnreadableRecordException(
            "has format %s, and this release reads format %s. Upgrade this process"
                .formatted(format, FORMAT));
      }
      require(format == FORMAT, "'format' is not valid");
      require(in.nextToken() == null, "more text follows it");
      return toRecord(fields);
    } catch (JacksonException e) {
      // Jackson's message quotes the text, which holds the token.
      throw damaged("it is not valid JSON");
    } catch (IllegalArgumentException e) {
      throw damaged(e.getMessage());
    }
  }

  private static void writePeers(JsonGenerator out, List<Peer> peers) {
    out.writeStartArray();
    for (Peer peer : peers) {
      out.writeStartObject();
      out.writeStringProperty("process", HEX.toHexDigits(peer.id()));
      out.writeStringProperty("id", peer.memberId());
      out.writeStringProperty("host", peer.address().host());
      out.writeNumberProperty("port", peer.address().port());
      out.writeEndObject();
    }
    out.writeEndArray();
  }

  private static RosterRecord toRecord(Map<?, ?> fields) {
    require(!list(fields.get("claims"), "claims").contains(List.of()), "a claim is empty");
    return new RosterRecord(
        text(fields, "token"),
        new Generation(
            count(fields, "generation"),
            id(fields.get("session"), "session"),
            peers(fields.get("members"), "members")),
        count(fields, "leaseMillis"),
        count(fields, "renewals"),
        list(fields.get("left"), "left").stream().map(id -> id(id, "left")).toList(),
        list(fields.get("claims"), "claims").stream().map(set -> peers(set, "claims")).toList());
  }

  private static List<Peer> peers(@Nullable Object value, String name) {
    List<Peer> peers = new ArrayList<>();
    for (Object item : list(value, name)) {
      Map<?, ?> peer = as(Map.class, item, "an entry of '" + name + "'");
      long port = count(peer, "port");
      require(port > 0 && port <= 0xffff, "'port' is out of range");
      HostPort address = new HostPort(text(peer, "host"), (int) port);
      peers.add(new Peer(id(peer.get("process"), "process"), text(peer, "id"), address));
    }
    require(
        peers.stream().map(Peer::id).distinct().count() == peers.size(),
        "'" + name + "' lists a process twice");
    return peers;
  }

  private static List<?> list(@Nullable Object value, String name) {
    return as(List.class, value, "'" + name + "'");
  }

  private static String text(Map<?, ?> fields, String name) {
    return as(String.class, fields.get(name), "'" + name + "'");
  }

  private static long count(Map<?, ?> fields, String name) {
    long count = as(Long.class, fields.get(name), "'" + name + "'");
    require(count >= 0 && count < Long.MAX_VALUE / 2, "'" + name + "' is out of range");
    return count;
  }

  private static long id(@Nullable Object value, String name) {
    String digits = as(String.class, value, "'" + name + "'");
    require(digits.matches("\\p{XDigit}{16}"), "'" + name + "' is not 16 hexadecimal digits");
    return HexFormat.fromHexDigitsToLong(digits);
  }

  private static <T> T as(Class<T> type, @Nullable Object value, String what) {
    if (value == null || !type.isInstance(value)) {
      throw new IllegalArgumentException(what + " is missing or of the wrong type");
    }
    return type.cast(value);
  }

  private static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalArgumentException(otherwise);
    }
  }

  /** Maps, lists, strings and longs; null for any other value. */
  private static @Nullable Object readValue(JsonParser in) {
    JsonToken token = in.currentToken();
    if (token == JsonToken.START_OBJECT) {
      Map<String, @Nullable Object> fields = new HashMap<>();
      for (String name = in.nextName(); name != null; name = in.nextName()) {
        in.nextToken();
        fields.put(name, readValue(in));
      }
      return fields;
    } else if (token == JsonToken.START_ARRAY) {
      List<@Nullable Object> items = new ArrayList<>();
      while (in.nextToken() != JsonToken.END_ARRAY) {
        items.add(readValue(in));
      }
      return items;
    } else if (token == JsonToken.VALUE_NUMBER_INT) {
      return in.getLongValue();
    }
    return token == JsonToken.VALUE_STRING ? in.getString() : null;
  }

  private static UnreadableRecordException damaged(@Nullable String why) {
    return new UnreadableRecordException(
        "is damaged (" + why + "). Restore it, or delete it to start the group afresh");
  }

  /** The message continues a sentence that starts by naming the record. */
  static final class UnreadableRecordException extends IOException {
    UnreadableRecordException(String predicate) {
      super(predicate);
    }
  }
}
