package io.nuvec.distributed.spring.template.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.TypedBuffer;
import java.lang.reflect.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.json.JsonMapper;

/**
 * Turns requests and results into bytes and back: arrays of primitives and buffers as they are,
 * null as nothing, and all else as JSON. What does not convert is an {@link
 * IllegalArgumentException}.
 */
public final class Payloads {
  private final JsonMapper mapper;
  private final JsonMapper strict;
  private final long limit;

  public Payloads(JsonMapper mapper, long limit) {
    this.mapper = PayloadMappers.tolerant(mapper);
    strict = PayloadMappers.strict(this.mapper);
    this.limit = limit;
  }

  /** The most bytes that a payload may have. */
  public long limit() {
    return limit;
  }

  /** Always a copy: the owner may reuse its value while it is queued, or after a time-out. */
  Payload write(@Nullable Object value, String role) {
    if (value == null) {
      return Payload.NULL;
    } else if (value instanceof TypedBuffer buffer) {
      return Payload.copyOf(buffer);
    }
    Payload array = Payload.ofArray(value);
    return array != null ? array : Payload.json(toJson(value, role));
  }

  /** As {@link #write}, for a value that travels to other ranks. */
  public Payload writeToSend(@Nullable Object value, String role) {
    if (value instanceof TypedBuffer buffer) {
      checkSize(buffer.count() * buffer.dtype().byteSize(), role);
    }
    Payload payload = write(value, role);
    checkSize(payload.bytes().length, role);
    return payload;
  }

  /** Why a listener could not take the whole request, or nothing. A null type takes none. */
  String objection(Payload request, @Nullable Type type) {
    try {
      read(strict, request, type == null ? NoRequest.class : type, "request");
      return "";
    } catch (IllegalArgumentException e) {
      return type == null
          ? "takes no request, and would drop this one"
          : "finds that " + e.getMessage();
    }
  }

  /** Jackson's first use of a type is slow, and would hold up all members in an invocation. */
  void prepare(@Nullable Type request, Type result) {
    for (Type type : request == null ? List.of(result) : List.of(request, result)) {
      JavaType known = mapper.constructType(type);
      mapper.readerFor(known);
      mapper.writerFor(known);
      strict.readerFor(known);
    }
  }

  public @Nullable Object read(Payload payload, Type type, String role) {
    return read(mapper, payload, type, role);
  }

  private @Nullable Object read(JsonMapper reader, Payload payload, Type type, String role) {
    if (payload.kind() == Payload.Kind.JSON) {
      return parse(reader, payload.bytes(), type, role);
    } else if (type.equals(TypedBuffer.class)) {
      return payload.asBuffer();
    } else if (type.equals(byte[].class) && payload.dtype() == DType.UINT8) {
      return payload.bytes();
    }
    Object array = payload.toArray();
    if (array == null) {
      throw new IllegalArgumentException(
          "the %s, %s, cannot be read as %s. Declare a TypedBuffer."
              .formatted(role, payload.asBuffer(), type.getTypeName()));
    }
    return type.equals(array.getClass())
        ? array
        : parse(reader, toJson(elementsOf(array, type), role), type, role);
  }

  /** Jackson would write bytes and chars as one string, which no list or other array can read. */
  private Object elementsOf(Object array, Type wanted) {
    boolean asList =
        array instanceof byte[]
            || (array instanceof char[] && mapper.constructType(wanted).isContainerType());
    return asList ? ObjectUtils.toObjectArray(array) : array;
  }

  private void checkSize(long bytes, String role) {
    if (bytes > limit) {
      throw new IllegalArgumentException(
          ("the %s has %d bytes, and the limit is %d. Send less, move the data with a collective"
                  + " in the listener, or raise nuvec.distributed.template.max-payload-size.")
              .formatted(role, bytes, limit));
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

  private static @Nullable Object parse(JsonMapper mapper, byte[] bytes, Type type, String role) {

    if (bytes.length == 0) {
      if (type instanceof Class<?> plain && plain.isPrimitive() && plain != void.class) {
        throw new IllegalArgumentException("the " + role + " is null, which is no " + plain);
      }
      return type.equals(byte[].class) ? bytes : null;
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

  private record NoRequest() {}
}
