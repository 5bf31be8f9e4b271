package io.nuvec.distributed.spring.template.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.type.TypeFactory;

/**
 * Digests of request types. Members whose digests are equal read a request alike, so they can save
 * the {@link Vetting}. A difference that does not matter costs only that time.
 */
final class Shapes {
  /** Of a listener that takes no request. */
  static final long NONE = 0;

  private final TypeFactory types = TypeFactory.createDefaultInstance();
  private final Set<Class<?>> visited = new HashSet<>();
  private final SortedSet<String> facts = new TreeSet<>();

  private Shapes() {}

  static long of(@Nullable Type request) {
    if (request == null) {
      return NONE;
    }
    Shapes shapes = new Shapes();
    shapes.visit(shapes.types.constructType(request));
    String all = request.getTypeName() + shapes.facts;
    return UUID.nameUUIDFromBytes(all.getBytes(UTF_8)).getMostSignificantBits();
  }

  private void visit(JavaType type) {
    Class<?> raw = type.getRawClass();
    if (type.isArrayType()) {
      visit(type.getContentType());
    } else if (!raw.isPrimitive() && !raw.getName().startsWith("java.") && visited.add(raw)) {
      describe(raw);
      Stream.concat(Stream.ofNullable(type.getSuperClass()), type.getInterfaces().stream())
          .forEach(this::visit);
    }
    type.getBindings().getTypeParameters().forEach(this::visit);
  }

  private void describe(Class<?> type) {
    facts.add(type + Arrays.toString(type.getAnnotations()));
    Stream.<AccessibleObject[]>of(type.getDeclaredFields(), type.getDeclaredMethods())
        .flatMap(Arrays::stream)
        .forEach(member -> facts.add(member + Arrays.toString(member.getAnnotations())));
    if (type.isAnnotationPresent(JsonTypeInfo.class)) {
      addUnknown();
    }
    for (Field field : type.getDeclaredFields()) {
      if (field.isAnnotationPresent(JsonTypeInfo.class)) {
        addUnknown();
      } else if (!Modifier.isStatic(field.getModifiers())) {
        facts.add(field.toGenericString());
        visit(types.constructType(field.getGenericType()));
      }
    }
  }

  /** Its subtypes cannot be listed, so it must equal no other member's. */
  private void addUnknown() {
    facts.add(UUID.randomUUID().toString());
  }
}
