package io.nuvec.distributed.spring.template;

import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/**
 * Turns requests and results into bytes and back: a byte array as it is, null as nothing, and all
 * else as JSON. What does not convert is an {@link IllegalArgumentException}.
 */
final class Payloads {
  static final byte[] EMPTY = {};

  private final JsonMapper mapper;
  private final long limit;

  Payloads(JsonMapper mapper, long limit) {
    this.mapper = mapper;
    this.limit = limit;
  }

  byte[] write(@Nullable Object value, String role) {
    if (value == null) {
      return EMPTY;
    }
    if (value instanceof byte[] bytes) {
      // Its owner may reuse it while the invocation is still queued, or after a time-out.
      return bytes.clone();
    }
    try {
      return mapper.writeValueAsBytes(value);
    } catch (JacksonException e) {
      throw new IllegalArgumentException(
          "the %s, a %s, cannot be written as JSON: %s"
              .formatted(role, value.getClass().getName(), e.getOriginalMessage()),
          e);
    }
  }

  /** As {@link #write}, for a value that travels to other ranks. */
  byte[] writeLimited(@Nullable Object value, String role) {
    byte[] bytes = write(value, role);
    if (bytes.length > limit) {
      throw new IllegalArgumentException(
          ("the %s has %d bytes, and the limit is %d. Send less, move the data with a collective"
                  + " in the listener, or raise %s.max-payload-size.")
              .formatted(role, bytes.length, limit, GroupTemplateProperties.PREFIX));
    }
    return bytes;
  }

  @Nullable Object read(byte[] bytes, Type type, String role) {
    if (type.equals(byte[].class)) {
      return bytes;
    }
    if (bytes.length == 0) {
      if (type instanceof Class<?> plain && plain.isPrimitive() && plain != void.class) {
        throw new IllegalArgumentException("the " + role + " is null, which is no " + plain);
      }
      return null;
    }
    try {
      return mapper.readValue(bytes, mapper.constructType(type));
    } catch (JacksonException e) {
      throw new IllegalArgumentException(
          "the %s cannot be read as %s: %s"
              .formatted(role, type.getTypeName(), e.getOriginalMessage()),
          e);
    }
  }
}
