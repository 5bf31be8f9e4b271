package io.nuvec.distributed.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.DType;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;

/**
 * The JSON at the start of a checkpoint, as docs/internals/checkpoint.md describes it.
 *
 * @param tensors in the order of their data, which has no gaps
 */
record CheckpointHeader(Position position, long seed, List<Tensor> tensors) {
  /** The name that safetensors reserves. */
  static final String METADATA = "__metadata__";

  private static final String VERSION = "1";
  private static final JsonFactory JSON = new JsonFactory();
  private static final HexFormat HEX = HexFormat.of();

  record Tensor(String name, DType dtype, long bytes, long digest) {
    long count() {
      return bytes / dtype.byteSize();
    }
  }

  /** Padded to a multiple of eight bytes, so that the data is aligned. */
  byte[] encode() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (JsonGenerator json = JSON.createGenerator(ObjectWriteContext.empty(), bytes)) {
      json.writeStartObject().writeObjectPropertyStart(METADATA);
      json.writeStringProperty("nuvec.format", VERSION);
      json.writeStringProperty("nuvec.step", Long.toString(position.step()));
      json.writeStringProperty("nuvec.seed", Long.toString(seed));
      json.writeStringProperty("nuvec.history", HEX.toHexDigits(position.history()));
      json.writeStringProperty("nuvec.age", Long.toString(position.ageNanos()));
      json.writeStringProperty("nuvec.check", HEX.toHexDigits(check(), 8));
      for (Tensor tensor : tensors) {
        json.writeStringProperty("nuvec.digest." + tensor.name, HEX.toHexDigits(tensor.digest, 8));
      }
      json.writeEndObject();
      long offset = 0;
      for (Tensor tensor : tensors) {
        json.writeObjectPropertyStart(tensor.name).writeStringProperty("dtype", code(tensor.dtype));
        json.writeName("shape").writeArray(new long[] {tensor.count()}, 0, 1);
        json.writeName("data_offsets").writeArray(new long[] {offset, offset + tensor.bytes}, 0, 2);
        json.writeEndObject();
        offset += tensor.bytes;
      }
      json.writeEndObject();
    }
    bytes.writeBytes(" ".repeat(-bytes.size() & 7).getBytes(UTF_8));
    return bytes.toByteArray();
  }

  /**
   * Parses a header.
   *
   * @throws IOException if it is damaged
   * @throws IllegalStateException if it is of another version
   */
  static CheckpointHeader decode(InputStream in, Path file) throws IOException {
    try {
      Map<String, Map<String, String>> objects = readObjects(in);
      Map<String, String> metadata = field(objects, METADATA);
      objects.remove(METADATA);
      String version = field(metadata, "nuvec.format");
      if (Integer.parseInt(version) != Integer.parseInt(VERSION)) {
        throw new IllegalStateException(
            "the checkpoint %s has format %s, and this release reads format %s. Use the release that wrote it, or another folder."
                .formatted(file, version, VERSION));
      }
      List<Tensor> tensors = new ArrayList<>();
      for (Map.Entry<String, Map<String, String>> entry : objects.entrySet()) {
        DType dtype = typeOf(field(entry.getValue(), "dtype"));
        long count = Long.parseUnsignedLong(field(entry.getValue(), "shape"));
        long digest =
            HexFormat.fromHexDigitsToLong(field(metadata, "nuvec.digest." + entry.getKey()));
        tensors.add(
            new Tensor(entry.getKey(), dtype, Math.multiplyExact(count, dtype.byteSize()), digest));
      }
      Position position =
          new Position(
              HexFormat.fromHexDigitsToLong(field(metadata, "nuvec.history")),
              Long.parseLong(field(metadata, "nuvec.age")),
              Long.parseLong(field(metadata, "nuvec.step")),
              Copy.randomName());
      CheckpointHeader header =
          new CheckpointHeader(position, Long.parseLong(field(metadata, "nuvec.seed")), tensors);
      if (header.check() != HexFormat.fromHexDigitsToLong(field(metadata, "nuvec.check"))) {
        throw new IOException("its header does not match its own digest");
      }
      return header;
    } catch (JacksonException | IllegalArgumentException | ArithmeticException e) {
      throw new IOException("its header cannot be parsed", e);
    }
  }

  /** Covers the header itself, so that damage to it is not taken for another model or step. */
  private long check() {
    StringBuilder text = new StringBuilder();
    text.append(position.step()).append(' ').append(seed).append(' ');
    text.append(HEX.toHexDigits(position.history())).append(' ').append(position.ageNanos());
    for (Tensor tensor : tensors) {
      text.append('\n').append(tensor.name).append(' ').append(code(tensor.dtype));
      text.append(' ').append(tensor.count());
    }
    return Digest.of(text.toString());
  }

  /** An object of objects. Of an array, only the last element is kept. */
  private static Map<String, Map<String, String>> readObjects(InputStream in) {
    Map<String, Map<String, String>> objects = new LinkedHashMap<>();
    try (JsonParser json = JSON.createParser(ObjectReadContext.empty(), in)) {
      json.nextToken();
      for (String name = json.nextName(); name != null; name = json.nextName()) {
        Map<String, String> fields = new HashMap<>();
        objects.put(name, fields);
        json.nextToken();
        for (String field = json.nextName(); field != null; field = json.nextName()) {
          if (json.nextToken() == JsonToken.START_ARRAY) {
            while (json.nextToken() == JsonToken.VALUE_NUMBER_INT) {
              fields.put(field, json.getString());
            }
          } else {
            fields.put(field, json.getString());
          }
        }
      }
    }
    return objects;
  }

  private static <T> T field(Map<String, T> fields, String name) throws IOException {
    T value = fields.get(name);
    if (value == null) {
      throw new IOException("its header lacks " + name);
    }
    return value;
  }

  private static DType typeOf(String code) throws IOException {
    return Arrays.stream(DType.values())
        .filter(type -> code(type).equals(code))
        .findFirst()
        .orElseThrow(() -> new IOException("its header has an unknown type"));
  }

  private static String code(DType type) {
    return switch (type) {
      case BOOL -> "BOOL";
      case INT8, INT16, INT32, INT64 -> "I" + Byte.SIZE * type.byteSize();
      case UINT8, UINT16, UINT32, UINT64 -> "U" + Byte.SIZE * type.byteSize();
      case FLOAT16, FLOAT32, FLOAT64 -> "F" + Byte.SIZE * type.byteSize();
      case BFLOAT16 -> "BF16";
      case COMPLEX64 -> "C64";
    };
  }
}
