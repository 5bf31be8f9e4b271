package io.nuvec.distributed.internal.config;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One setting's text as the user wrote it, with its source, so that an error can point at both.
 *
 * @param origin names the source in messages, such as {@code MLX_RANK} or "a system property"
 */
public record SettingValue(Setting setting, String text, String origin) implements Position {
  // An env file read by Docker keeps the quotes that a shell would have removed.
  private static final Pattern QUOTED = Pattern.compile("([\"'])([^\"']*)\\1");

  /** The value without the white space and quotes around it. A key keeps its quotes. */
  static SettingValue cleaned(Setting setting, String text, String origin) {
    String bare = UserText.strip(text);
    Matcher quoted = QUOTED.matcher(bare);
    boolean unquote = setting != Setting.KEY && quoted.matches();
    return new SettingValue(setting, unquote ? UserText.strip(quoted.group(2)) : bare, origin);
  }

  /** The value as it may be printed, which for the key is a mask. */
  public String shown() {
    if (setting == Setting.KEY) {
      return new Secret(text).toString();
    }
    // A database's URL, given by mistake, may hold a password.
    return UserText.oneLine(
        setting == Setting.ELASTIC_STORE ? text.replaceFirst("(?is)^(jdbc:).+", "$1...") : text);
  }

  @Override
  public String where() {
    return toString();
  }

  @Override
  public String toString() {
    String value = setting == Setting.KEY ? "set" : "'" + shown() + "'";
    return setting.property() + " is " + value + " (from " + origin + ")";
  }
}
