package io.nuvec.distributed.spring.template;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.TypedBuffer;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/**
 * Turns requests and results into bytes and back: arrays of primitives and buffers as they are,
 * null as nothing, and all else as JSON. What does not convert is an {@link
 * IllegalArgumentException}.
 */
final class Payloads {
  private final JsonMapper mapper;
  private final long limit;

  Payloads(JsonMapper mapper, long limit) {
    this.mapper = mapper;
    this.limit = limit;
  }

  /** Always a copy: the owner may reuse its value while it is queued, or after a time-out. */
  Payload write(@Nullable Object value, String role) {
    if (value == null) {
      return Payload.NULL;
    } else if (value instanceof TypedBuffer buffer) {
      return Payload.copyOf(buffer);
    }
    Payload array = Payload.ofArray(value);
    return array != null ? array : Payload.plain(toJson(value, role));
  }

  /** As {@link #write}, for a value that travels to other ranks. */
  Payload writeToSend(@Nullable Object value, String role) {
    if (value instanceof TypedBuffer buffer) {
      checkSize(buffer.count() * buffer.dtype().byteSize(), role);
    }
    Payload payload = write(value, role);
    checkSize(payload.bytes().length, role);
    return payload;
  }

  @Nullable Object read(Payload payload, Type type, String role) {
    if (type.equals(TypedBuffer.class) && payload.kind() != Payload.Kind.PLAIN) {
      return payload.asBuffer();
    } else if (payload.isText()
        || (payload.kind() == Payload.Kind.BUFFER && type.equals(byte[].class))) {
      return parse(payload.bytes(), type, role);
    }
    Object array = payload.toArray();
    if (array == null) {
      throw new IllegalArgumentException(
          "the %s, %s, cannot be read as %s. Declare a TypedBuffer."
              .formatted(role, payload.asBuffer(), type.getTypeName()));
    }
    // Any other type gets what it would, had the array travelled as JSON.
    return type.equals(array.getClass()) ? array : parse(toJson(array, role), type, role);
  }

  private void checkSize(long bytes, String role) {
    if (bytes > limit) {
      throw new IllegalArgumentException(
          ("the %s has %d bytes, and the limit is %d. Send less, move the data with a collective"
                  + " in the listener, or raise %s.max-payload-size.")
              .formatted(role, bytes, limit, GroupTemplateProperties.PREFIX));
    }
  }

  private byte[] toJson(Object value, String role) {
    try {
      return mapper.writeValueAsBytes(value);
    } catch (JacksonException e) {
      throw new IllegalArgumentException(
          "the %s, a %s, cannot be written as JSON: %s"
              .formatted(role, value.getClass().getName(), e.getOriginalMessage()),
          e);
    }
  }

  private @Nullable Object parse(byte[] bytes, Type type, String role) {
    if (type.equals(byte[].class)) {
      return bytes;
    }
    if (bytes.length == 0) {
      if (type instanceof Class<?> plain && plain.isPrimitive() && plain != void.class) {
        throw new IllegalArgumentException("the " + role + " is null, which is no " + plain);
      }
      return null;
    }
    if (type.equals(TypedBuffer.class)) {
      throw new IllegalArgumentException(
          "the %s cannot be read as a TypedBuffer. Send one, or an array of primitives."
              .formatted(role));
    }
    try {
      // Once it has seen many values of two or three bytes, HotSpot 17 and 25 miscompile Jackson's
      // check of the encoding, which then throws for a single digit. Text skips that check.
      return bytes.length == 1
          ? mapper.readValue(new String(bytes, UTF_8), mapper.constructType(type))
          : mapper.readValue(bytes, mapper.constructType(type));
    } catch (JacksonException e) {
      throw new IllegalArgumentException(
          "the %s cannot be read as %s: %s"
              .formatted(role, type.getTypeName(), e.getOriginalMessage()),
          e);
    }
  }
}
