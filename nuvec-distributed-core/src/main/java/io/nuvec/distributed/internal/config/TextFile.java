package io.nuvec.distributed.internal.config;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import tools.jackson.core.ErrorReportConfiguration;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonEncoding;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamWriteConstraints;
import tools.jackson.core.io.ContentReference;
import tools.jackson.core.io.IOContext;
import tools.jackson.core.json.ByteSourceJsonBootstrapper;
import tools.jackson.core.util.BufferRecycler;

/** Reads the small text file that a setting names, in whichever Unicode encoding it was saved. */
final class TextFile {
  private static final String NOT_TEXT =
      "the file is not text. Save it as JSON, in UTF-8 or UTF-16.";

  private TextFile() {}

  static String read(SettingValue file) {
    byte[] bytes = bytesOf(file, ValueParser.path(file));
    if (bytes.length > Limits.FILE_BYTES) {
      throw file.error(
          "the file is larger than the limit of 1 MiB. Check that it is the right one.");
    }
    String text = decode(file, bytes);
    if (text.indexOf('\0') >= 0) {
      throw file.error(NOT_TEXT);
    }
    // A Markdown fence is copied along from a README. As a comment it keeps the line numbers.
    return text.replace("\uFEFF", "").replace('\u00A0', ' ').replaceAll("(?m)^```\\w* *$", "#");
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

  /** Bytes of older encodings can only stand in comments, so reading them as UTF-8 does no harm. */
  private static String decode(SettingValue file, byte[] bytes) {
    try (IOContext context =
        new IOContext(
            StreamReadConstraints.defaults(),
            StreamWriteConstraints.defaults(),
            ErrorReportConfiguration.defaults(),
            new BufferRecycler(),
            ContentReference.unknown(),
            /* managedResource= */ false,
            JsonEncoding.UTF8)) {
      JsonEncoding encoding =
          new ByteSourceJsonBootstrapper(context, bytes, 0, bytes.length).detectEncoding();
      return new String(bytes, Charset.forName(encoding.getJavaName()));
    } catch (JacksonException e) {
      throw file.error(NOT_TEXT);
    }
  }
}
