package io.nuvec.distributed.spring.template.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.nuvec.distributed.TypedBuffer;
import java.lang.annotation.Annotation;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.annotation.JsonDeserialize;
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
    shapes.visitValue(shapes.types.constructType(request));
    String all = request.getTypeName() + shapes.facts;
    return UUID.nameUUIDFromBytes(all.getBytes(UTF_8)).getMostSignificantBits();
  }

  private void visitValue(JavaType type) {
    if (type.isArrayType()) {
      visitValue(type.getContentType());
    } else if (type.isAbstract() && !type.isEnumType() && isOwn(type)) {
      addUnknown();
    }
    type.getBindings().getTypeParameters().forEach(this::visitValue);
    visitClass(type);
  }

  private void visitClass(JavaType type) {
    if (isOwn(type) && visited.add(type.getRawClass())) {
      describe(type.getRawClass());
      List<JavaType> parents =
          Stream.concat(Stream.ofNullable(type.getSuperClass()), type.getInterfaces().stream())
              .toList();
      parents.forEach(parent -> parent.getBindings().getTypeParameters().forEach(this::visitValue));
      parents.forEach(this::visitClass);
    }
  }

  private static boolean isOwn(JavaType type) {
    return !type.isPrimitive()
        && !type.isArrayType()
        && !type.getRawClass().getName().startsWith("java.")
        && !type.hasRawClass(TypedBuffer.class);
  }

  private void describe(Class<?> type) {
    describe(type, type.getAnnotations());
    for (Executable[] all :
        List.<Executable[]>of(type.getDeclaredMethods(), type.getDeclaredConstructors())) {
      for (Executable one : all) {
        describe(one, one.getAnnotations());
        Stream.of(one.getParameterAnnotations()).forEach(marks -> describe(one, marks));
      }
    }
    for (Field field : type.getDeclaredFields()) {
      describe(field.toGenericString(), field.getAnnotations());
      if (!Modifier.isStatic(field.getModifiers())) {
        visitValue(types.constructType(field.getGenericType()));
      }
    }
  }

  private void describe(Object element, Annotation[] marks) {
    facts.add(element + Arrays.toString(marks));
    if (Stream.of(marks)
        .anyMatch(mark -> mark instanceof JsonTypeInfo || mark instanceof JsonDeserialize)) {
      addUnknown();
    }
  }

  /** What such a type is read as cannot be told from here, so it must equal no other member's. */
  private void addUnknown() {
    facts.add(UUID.randomUUID().toString());
  }
}
