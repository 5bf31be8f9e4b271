package io.nuvec.distributed.internal.config;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/** Reads the small text file that a setting names, in whichever Unicode encoding it was saved. */
final class TextFile {
  private TextFile() {}

  static String read(SettingValue file) {
    byte[] bytes = bytesOf(file, ValueParser.path(file));
    if (bytes.length > Limits.FILE_BYTES) {
      throw file.error(
          "the file is larger than the limit of 1 MiB. Check that it is the right one.");
    }
    // Bytes of other encodings can only stand in comments, so their replacement does no harm.
    String text = new String(bytes, charsetOf(bytes));
    if (text.indexOf('\0') >= 0) {
      throw file.error("the file is not text. Save it as JSON, in UTF-8 or UTF-16.");
    }
    return text.replace("\uFEFF", "").replace('\u00A0', ' ');
  }

  private static byte[] bytesOf(SettingValue file, Path path) {
    try {
      BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
      if (attributes.isDirectory()) {
        throw file.error("that is a folder. Give the path of the JSON file itself.");
      }
      if (!attributes.isRegularFile()) {
        throw file.error(
            "that is a pipe or a device, which cannot be read again when the group forms anew."
                + " Save its contents to a file.");
      }
      try (InputStream in = Files.newInputStream(path)) {
        return in.readNBytes(Limits.FILE_BYTES + 1);
      }
    } catch (NoSuchFileException e) {
      throw file.error(
          file.text().startsWith("[") || file.text().startsWith("{")
              ? "that is JSON, not a path. Save it to a file and give the file's path."
              : "there is no file " + path.toAbsolutePath() + ". Create it, or correct the path.");
    } catch (AccessDeniedException e) {
      throw file.error("this user may not read the file. Change its permissions.");
    } catch (IOException e) {
      throw file.error("the file cannot be read (" + e.getMessage() + "). Check the path.");
    }
  }

  /** Without a byte-order mark, the zero bytes of the first character, which is ASCII, tell. */
  private static Charset charsetOf(byte[] bytes) {
    if (bytes.length < 2) {
      return UTF_8;
    }
    boolean wide = bytes.length >= 4 && bytes.length % 4 == 0;
    if (wide && bytes[0] == 0 && bytes[1] == 0) {
      return Charset.forName("UTF-32BE");
    }
    if (wide && bytes[2] == 0 && bytes[3] == 0) {
      return Charset.forName("UTF-32LE");
    }
    if (bytes[0] == 0 || (bytes[0] == (byte) 0xFE && bytes[1] == (byte) 0xFF)) {
      return UTF_16BE;
    }
    if (bytes[1] == 0 || (bytes[0] == (byte) 0xFF && bytes[1] == (byte) 0xFE)) {
      return UTF_16LE;
    }
    return UTF_8;
  }
}
