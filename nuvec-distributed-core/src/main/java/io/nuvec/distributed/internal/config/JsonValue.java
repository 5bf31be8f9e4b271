package io.nuvec.distributed.internal.config;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.exc.StreamReadException;

/**
 * A JSON tree whose values know their lines. A file may hold half a million of them, so each is
 * kept small.
 *
 * @param source where the whole text came from
 * @param text a string's contents, or any other value's first token
 * @param items of a list
 * @param fields of an object. Case, and white space around a name, do not count
 */
public record JsonValue(
    Position source,
    int line,
    JsonToken kind,
    String text,
    List<JsonValue> items,
    Map<String, JsonValue> fields)
    implements Position {

  /** Reads the value whose first token is the parser's current one. */
  public static JsonValue read(Position source, JsonParser parser) {
    int line = parser.currentTokenLocation().getLineNr();
    JsonToken kind = parser.currentToken();
    String text = parser.getString().intern();
    List<JsonValue> items = new ArrayList<>();
    while (kind == JsonToken.START_ARRAY && parser.nextToken() != JsonToken.END_ARRAY) {
      items.add(read(source, parser));
    }
    Map<String, JsonValue> fields = new HashMap<>();
    while (kind == JsonToken.START_OBJECT && parser.nextToken() != JsonToken.END_OBJECT) {
      String name = canonical(parser.currentName()).intern();
      if (fields.containsKey(name)) {
        throw new StreamReadException(parser, UserText.quote(name) + " stands twice in one object");
      }
      parser.nextToken();
      fields.put(name, read(source, parser));
    }
    return new JsonValue(source, line, kind, text, List.copyOf(items), Map.copyOf(fields));
  }

  public Optional<JsonValue> field(String name) {
    return Optional.ofNullable(fields.get(canonical(name)));
  }

  @Override
  public String where() {
    return source.at("line " + line).where();
  }

  boolean isList() {
    return kind == JsonToken.START_ARRAY;
  }

  boolean isObject() {
    return kind == JsonToken.START_OBJECT;
  }

  boolean isString() {
    return kind == JsonToken.VALUE_STRING;
  }

  boolean isNull() {
    return kind == JsonToken.VALUE_NULL;
  }

  /** A list's items, or else this value alone. */
  List<JsonValue> asList() {
    return isList() ? items : List.of(this);
  }

  /** This value in a few words, for an error. */
  String described() {
    return switch (kind) {
      case START_ARRAY -> "a list";
      case START_OBJECT -> "an object";
      case VALUE_STRING -> UserText.quote(text);
      default -> text;
    };
  }

  private static String canonical(String name) {
    return UserText.lowerCase(UserText.strip(name));
  }
}
