package io.nuvec.distributed.internal.config;

import java.util.List;
import java.util.Locale;

/** Cleans the text that users typed, and makes it fit to quote in a message. */
public final class UserText {
  private static final int MOST_SHOWN = 300;

  // Editors add byte-order marks, and text copied from a web page has no-break spaces.
  private static final String INVISIBLE = "\uFEFF\u200B\u00A0\u202F";

  private UserText() {}

  /** The text without white space or invisible characters at either end. */
  static String strip(String text) {
    int start = 0;
    int end = text.length();
    while (start < end && isPadding(text.charAt(start))) {
      start++;
    }
    while (end > start && isPadding(text.charAt(end - 1))) {
      end--;
    }
    return text.substring(start, end);
  }

  static String lowerCase(String text) {
    return text.toLowerCase(Locale.ROOT);
  }

  /** The text in quotes, on one line and of bounded length. */
  static String quote(String text) {
    return "'" + oneLine(text) + "'";
  }

  public static String oneLine(String text) {
    String cut = text.length() > MOST_SHOWN ? text.substring(0, MOST_SHOWN) + "..." : text;
    return cut.replaceAll("\\R", " ").replaceAll("\\p{Cc}", "?");
  }

  /** As in "a, b or c". */
  static String listed(List<String> items, String conjunction) {
    int last = items.size() - 1;
    return last == 0
        ? items.get(0)
        : String.join(", ", items.subList(0, last)) + " " + conjunction + " " + items.get(last);
  }

  private static boolean isPadding(char c) {
    return Character.isWhitespace(c) || INVISIBLE.indexOf(c) >= 0;
  }
}
