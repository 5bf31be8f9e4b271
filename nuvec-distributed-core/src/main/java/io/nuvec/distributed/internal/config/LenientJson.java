package io.nuvec.distributed.internal.config;

import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.exc.UnexpectedEndOfInputException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;

/** Parses JSON as people write it by hand, and says what is wrong in their words. */
final class LenientJson {
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .enable(
              JsonReadFeature.ALLOW_JAVA_COMMENTS,
              JsonReadFeature.ALLOW_YAML_COMMENTS,
              JsonReadFeature.ALLOW_TRAILING_COMMA,
              JsonReadFeature.ALLOW_SINGLE_QUOTES,
              JsonReadFeature.ALLOW_UNQUOTED_PROPERTY_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder().maxNestingDepth(Limits.FILE_NESTING).build())
          .build();

  private LenientJson() {}

  /**
   * The one value in a file's text.
   *
   * @param example a small valid file, shown in errors
   */
  static JsonValue parse(Position file, String text, String example) {
    JsonParser parser = JSON.createParser(ObjectReadContext.empty(), text);
    try {
      if (parser.nextToken() == null) {
        throw file.error("the file is empty. Write it as in %s.", example);
      }
      JsonValue value = JsonValue.read(file, parser);
      if (parser.nextToken() != null) {
        throw file.at("line " + parser.currentTokenLocation().getLineNr())
            .error("more follows the first JSON value. Put all ranks in one list: %s.", example);
      }
      return value;
    } catch (JacksonException e) {
      Position line = file.at("line " + parser.currentLocation().getLineNr());
      throw e instanceof StreamConstraintsException
              && parser.streamReadContext().getNestingDepth() >= Limits.FILE_NESTING
          ? line.error(
              "it nests deeper than the limit of %s levels. Check that it is the right file.",
              Limits.FILE_NESTING)
          : line.error("it is not valid JSON (%s). Write it as in %s.", reasonOf(e), example);
    } finally {
      parser.close();
    }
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
