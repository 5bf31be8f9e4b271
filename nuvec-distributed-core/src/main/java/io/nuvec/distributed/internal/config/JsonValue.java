package io.nuvec.distributed.internal.config;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.exc.UnexpectedEndOfInputException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;

/**
 * A value in a hand-written JSON file, which knows its line. A file may hold half a million of
 * them, so each is kept small.
 *
 * @param text a string's contents, or any other value's first token
 * @param items of a list
 * @param fields of an object, with names in lower case
 */
record JsonValue(
    SettingValue file,
    int line,
    JsonToken kind,
    String text,
    List<JsonValue> items,
    Map<String, JsonValue> fields) {
  private static final JsonFactory LENIENT =
      JsonFactory.builder()
          .enable(
              JsonReadFeature.ALLOW_JAVA_COMMENTS,
              JsonReadFeature.ALLOW_YAML_COMMENTS,
              JsonReadFeature.ALLOW_TRAILING_COMMA,
              JsonReadFeature.ALLOW_SINGLE_QUOTES,
              JsonReadFeature.ALLOW_UNQUOTED_PROPERTY_NAMES)
          .build();

  /**
   * The one value in a file's text.
   *
   * @param example a small valid file, shown in errors
   */
  static JsonValue parse(SettingValue file, String text, String example) {
    try (JsonParser parser = LENIENT.createParser(ObjectReadContext.empty(), text)) {
      try {
        return onlyValue(file, parser, example);
      } catch (JacksonException e) {
        int line =
            (e.getLocation() == null ? parser.currentLocation() : e.getLocation()).getLineNr();
        throw Location.line(file, line)
            .error("it is not valid JSON (" + reasonOf(e) + "). Write it as in " + example + ".");
      }
    }
  }

  Location location() {
    return Location.line(file, line);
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

  Optional<JsonValue> field(String name) {
    return Optional.ofNullable(fields.get(name));
  }

  /** A list's items, or else this value alone. */
  List<JsonValue> asList() {
    return isList() ? items : List.of(this);
  }

  /** This value in a few words, for an error. */
  String described() {
    if (isList() || isObject()) {
      return isList() ? "a list" : "an object";
    }
    return isString() ? UserText.quote(text) : text;
  }

  private static JsonValue onlyValue(SettingValue file, JsonParser parser, String example) {
    if (parser.nextToken() == null) {
      throw file.error("the file is empty. Write it as in " + example + ".");
    }
    JsonValue value = read(file, parser, 1, /* listsRanks= */ true);
    if (parser.nextToken() != null) {
      throw locationOf(file, parser)
          .error("more follows the first JSON value. Put all ranks in one list: " + example + ".");
    }
    return value;
  }

  private static JsonValue read(
      SettingValue file, JsonParser parser, int depth, boolean listsRanks) {
    int line = parser.currentTokenLocation().getLineNr();
    JsonToken kind = parser.currentToken();
    if (kind.isStructStart() && depth > Limits.FILE_NESTING) {
      throw Location.line(file, line)
          .error(
              "it nests deeper than the limit of %s levels. Check that it is the right file."
                  .formatted(Limits.FILE_NESTING));
    }
    String text = UserText.strip(parser.getString()).intern();
    if (kind == JsonToken.START_OBJECT) {
      return new JsonValue(file, line, kind, text, List.of(), readFields(file, parser, depth));
    }
    List<JsonValue> items = new ArrayList<>();
    while (kind == JsonToken.START_ARRAY && parser.nextToken() != JsonToken.END_ARRAY) {
      items.add(read(file, parser, depth + 1, /* listsRanks= */ false));
      if (listsRanks) {
        Location.line(file, line).checkRankCount(items.size());
      }
    }
    return new JsonValue(file, line, kind, text, List.copyOf(items), Map.of());
  }

  private static Map<String, JsonValue> readFields(
      SettingValue file, JsonParser parser, int depth) {
    Map<String, JsonValue> fields = new HashMap<>();
    while (parser.nextToken() != JsonToken.END_OBJECT) {
      String name = UserText.lowerCase(UserText.strip(parser.currentName())).intern();
      Location location = locationOf(file, parser);
      parser.nextToken();
      boolean listsRanks = depth == 1 && name.equals(MlxLaunchFile.HOSTS);
      if (fields.put(name, read(file, parser, depth + 1, listsRanks)) != null) {
        throw location.error(UserText.quote(name) + " stands twice in one object. Remove one.");
      }
    }
    return Map.copyOf(fields);
  }

  private static Location locationOf(SettingValue file, JsonParser parser) {
    return Location.line(file, parser.currentTokenLocation().getLineNr());
  }

  /** Jackson's reason, without its advice to programmers. */
  private static String reasonOf(JacksonException e) {
    String reason = String.valueOf(e.getOriginalMessage());
    if (e instanceof UnexpectedEndOfInputException || reason.contains("end-of-input")) {
      return "the file ends before a closing bracket or quote";
    }
    if (reason.matches("(?s).*'[\u2018\u2019\u201C\u201D]'.*")) {
      return "it has curly quotes, where JSON needs straight ones";
    }
    return reason.replaceAll(
        "(?s) ?\\(code [^)]*\\)| \\(for .*|: (was expecting \\(|expected a valid|enable `).*", "");
  }
}
