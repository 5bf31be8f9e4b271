package io.nuvec.distributed.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.regex.Pattern;

/**
 * Turns a group's name into one that every file system, database collation and Kubernetes accepts
 * and keeps apart from all others. All versions of the library must agree on it.
 */
public final class RecordKey {
  private static final Pattern PLAIN = Pattern.compile("[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?");

  private RecordKey() {}

  /** A plain name is its own key. A digest has a dot, which no plain name has. */
  public static String of(String name) {
    if (PLAIN.matcher(name).matches()) {
      return name;
    }
    try {
      byte[] digest = MessageDigest.getInstance("SHA-256").digest(name.getBytes(UTF_8));
      return "sha256." + HexFormat.of().formatHex(digest, 0, 16);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JDK has SHA-256", e);
    }
  }
}
