package io.nuvec.distributed.elastic.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.regex.Pattern;

/**
 * Keeps any text in a column of any character set, where a database might refuse a character or
 * silently replace it. ASCII is stored as it is. Any other text is marked, and percent-encoded.
 */
final class ColumnText {
  private static final String MARK = "percent-encoded:";
  private static final Pattern ESCAPED = Pattern.compile("[%+\\P{ASCII}]+");

  private ColumnText() {}

  static String encode(String text) {
    // Oracle takes an empty text for NULL.
    if (!text.isEmpty() && !text.startsWith(MARK) && text.chars().allMatch(c -> c < 0x80)) {
      return text;
    }
    return MARK + ESCAPED.matcher(text).replaceAll(run -> URLEncoder.encode(run.group(), UTF_8));
  }

  static String decode(String column) {
    try {
      return column.startsWith(MARK)
          ? URLDecoder.decode(column.substring(MARK.length()), UTF_8)
          : column;
    } catch (IllegalArgumentException editedByHand) {
      // Whoever parses it reports the damage.
      return column;
    }
  }
}
