package io.nuvec.distributed.internal.elastic;

import static java.nio.charset.StandardCharsets.UTF_8;
import static tools.jackson.core.JsonToken.START_ARRAY;
import static tools.jackson.core.JsonToken.START_OBJECT;
import static tools.jackson.core.JsonToken.VALUE_NUMBER_INT;
import static tools.jackson.core.JsonToken.VALUE_STRING;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.JsonValue;
import io.nuvec.distributed.internal.config.Secret;
import java.io.IOException;
import java.io.StringWriter;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;

/**
 * The record as JSON. Readers ignore fields that they do not know, so release 0.2.0 can read it,
 * and finds that the members speak another wire.
 */
final class RecordFormat {
  private static final long FORMAT = 1;
  private static final BigInteger COUNT_LIMIT = BigInteger.valueOf(Long.MAX_VALUE / 2);
  private static final HexFormat HEX = HexFormat.of();
  private static final JsonFactory JSON = new JsonFactory();

  private RecordFormat() {}

  static String write(RosterRecord record) {
    StringWriter text = new StringWriter();
    try (JsonGenerator out = JSON.createGenerator(ObjectWriteContext.empty(), text)) {
      out.writeStartObject();
      out.writeNumberProperty("format", FORMAT);
      String secret = new String(Objects.requireNonNull(record.secret()).reveal());
      out.writeStringProperty("token", tokenOf(secret));
      out.writeStringProperty("secret", secret);
      out.writeNumberProperty("generation", record.generation().number());
      out.writeStringProperty("session", HEX.toHexDigits(record.generation().session()));
      writeContacts(out.writeName("members"), record.generation().members());
      out.writeStringProperty("lineage", HEX.toHexDigits(record.generation().lineage().id()));
      out.writeNumberProperty("lineageAgeMillis", record.generation().lineage().age());
      out.writeNumberProperty("leaseMillis", record.leaseMillis());
      out.writeNumberProperty("renewals", record.renewals());
      out.writeArrayPropertyStart("left");
      record.left().forEach(id -> out.writeString(HEX.toHexDigits(id)));
      out.writeEndArray();
      out.writeArrayPropertyStart("claims");
      record.claims().forEach(claim -> writeContacts(out, claim));
      out.writeEndArray();
      out.writeArrayPropertyStart("endings");
      for (RosterRecord.Ending ending : record.endings()) {
        out.writeStartObject();
        out.writeStringProperty("lineage", HEX.toHexDigits(ending.lineage()));
        out.writeNumberProperty("generation", ending.generation());
        out.writeEndObject();
      }
      out.writeEndArray();
      out.writeEndObject();
    }
    return text.toString();
  }

  static RosterRecord read(String text) throws UnreadableRecordException {
    try (JsonParser in = JSON.createParser(ObjectReadContext.empty(), text)) {
      require(in.nextToken() == START_OBJECT, "the text is missing or of the wrong type");
      JsonValue fields = JsonValue.read(() -> "the record", in);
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
      // Jackson's message quotes the text, which holds the secret.
      throw damaged("it is not valid JSON");
    } catch (IllegalArgumentException e) {
      throw damaged(e.getMessage());
    }
  }

  /**
   * Release 0.2.0 needs a token, and may send it in the clear. So it must not give the secret away.
   */
  private static String tokenOf(String secret) {
    try {
      return HEX.formatHex(
          MessageDigest.getInstance("SHA-256").digest(secret.getBytes(UTF_8)), 0, 16);
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JVM has SHA-256", e);
    }
  }

  private static @Nullable Secret secret(JsonValue record) {
    if (record.field("secret").isEmpty()) {
      return null;
    }
    String digits = text(record, "secret");
    require(digits.matches("\\p{XDigit}{32}"), "'secret' is not 32 hexadecimal digits");
    return new Secret(digits);
  }

  private static void writeContacts(JsonGenerator out, List<Contact> peers) {
    out.writeStartArray();
    for (Contact peer : peers) {
      out.writeStartObject();
      out.writeStringProperty("process", HEX.toHexDigits(peer.id()));
      out.writeStringProperty("id", peer.memberId());
      out.writeStringProperty("host", peer.address().host());
      out.writeNumberProperty("port", peer.address().port());
      out.writeEndObject();
    }
    out.writeEndArray();
  }

  private static RosterRecord toRecord(JsonValue record) {
    List<List<Contact>> claims =
        list(record, "claims").stream().map(claim -> peers(claim, "claims")).toList();
    require(!claims.contains(List.of()), "a claim is empty");
    return new RosterRecord(
        secret(record),
        new Generation(
            count(record, "generation"),
            id(field(record, "session"), "session"),
            peers(field(record, "members"), "members"),
            lineage(record)),
        count(record, "leaseMillis"),
        count(record, "renewals"),
        list(record, "left").stream().map(id -> id(id, "left")).toList(),
        claims,
        endings(record));
  }

  private static Lineage lineage(JsonValue record) {
    return record
        .field("lineage")
        .map(id -> new Lineage(id(id, "lineage"), count(record, "lineageAgeMillis")))
        .orElse(Lineage.NONE);
  }

  private static List<RosterRecord.Ending> endings(JsonValue record) {
    List<JsonValue> all = record.field("endings").isEmpty() ? List.of() : list(record, "endings");
    return all.stream()
        .map(one -> ofKind(START_OBJECT, one, "endings"))
        .map(
            one ->
                new RosterRecord.Ending(
                    id(field(one, "lineage"), "lineage"), count(one, "generation")))
        .toList();
  }

  private static List<Contact> peers(JsonValue list, String name) {
    List<Contact> peers = new ArrayList<>();
    for (JsonValue peer : ofKind(START_ARRAY, list, name).items()) {
      require(peer.kind() == START_OBJECT, "an entry of '" + name + "' is of the wrong type");
      long port = count(peer, "port");
      require(port > 0 && port <= 0xffff, "'port' is out of range");
      HostPort address = new HostPort(text(peer, "host"), (int) port);
      peers.add(new Contact(id(field(peer, "process"), "process"), text(peer, "id"), address));
    }
    require(
        peers.stream().map(Contact::id).distinct().count() == peers.size(),
        "'" + name + "' lists a process twice");
    return peers;
  }

  private static List<JsonValue> list(JsonValue object, String name) {
    return ofKind(START_ARRAY, field(object, name), name).items();
  }

  private static String text(JsonValue object, String name) {
    return ofKind(VALUE_STRING, field(object, name), name).text();
  }

  private static long count(JsonValue object, String name) {
    String digits = ofKind(VALUE_NUMBER_INT, field(object, name), name).text();
    BigInteger count = new BigInteger(digits);
    require(
        count.signum() >= 0 && count.compareTo(COUNT_LIMIT) < 0, "'" + name + "' is out of range");
    return count.longValue();
  }

  private static long id(JsonValue value, String name) {
    String digits = ofKind(VALUE_STRING, value, name).text();
    require(digits.matches("\\p{XDigit}{16}"), "'" + name + "' is not 16 hexadecimal digits");
    return HexFormat.fromHexDigitsToLong(digits);
  }

  private static JsonValue field(JsonValue object, String name) {
    return object
        .field(name)
        .orElseThrow(() -> new IllegalArgumentException("'" + name + "' is missing"));
  }

  private static JsonValue ofKind(JsonToken kind, JsonValue value, String name) {
    require(value.kind() == kind, "'" + name + "' is of the wrong type");
    return value;
  }

  private static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalArgumentException(otherwise);
    }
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
