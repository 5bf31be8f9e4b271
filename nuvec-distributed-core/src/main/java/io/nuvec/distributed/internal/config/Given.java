package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.DistributedConfigurationException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A setting's value as it was written, and where: all that an error needs to point at it.
 *
 * @param origin the words that follow "from", such as a variable's name
 */
public record Given(Setting setting, String text, String origin) {
  private static final int MOST_SHOWN = 300;

  // Editors add byte-order marks, and text copied from a web page has no-break spaces.
  private static final String PADDING = "\uFEFF\u200B\u00A0\u202F";

  // An env file read by Docker keeps the quotes that a shell would have removed.
  private static final Pattern QUOTED = Pattern.compile("([\"'])([^\"']*)\\1");

  /** The value without what surrounds it by accident. A key keeps its quotes. */
  static Given cleaned(Setting setting, String text, String origin) {
    String bare = unpadded(text);
    Matcher quoted = QUOTED.matcher(bare);
    boolean unquote = setting != Setting.KEY && quoted.matches();
    return new Given(setting, unquote ? unpadded(quoted.group(2)) : bare, origin);
  }

  static String unpadded(String text) {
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

  /** Text from outside in quotes, on one line and of bounded length. */
  static String quote(String text) {
    return "'" + oneLine(text) + "'";
  }

  /** The value as it may be printed, which for the key is a mask. */
  public String shown() {
    return setting == Setting.KEY ? new Secret(text).toString() : oneLine(text);
  }

  /** An error about this value. The problem is one or more sentences, ending with the way out. */
  DistributedConfigurationException error(String problem) {
    return new DistributedConfigurationException(this + ": " + problem);
  }

  @Override
  public String toString() {
    String value = setting == Setting.KEY ? "set" : quote(text);
    return setting.property() + " is " + value + " (from " + origin + ")";
  }

  private static boolean isPadding(char c) {
    return Character.isWhitespace(c) || PADDING.indexOf(c) >= 0;
  }

  private static String oneLine(String text) {
    String cut = text.length() > MOST_SHOWN ? text.substring(0, MOST_SHOWN) + "..." : text;
    return cut.replaceAll("\\R", " ").replaceAll("\\p{Cc}", "?");
  }
}
