package io.nuvec.distributed.djl;

import java.lang.reflect.Field;
import java.lang.reflect.InaccessibleObjectException;

/**
 * Reaches what DJL has no getter for: a trainer's optimizer, an optimizer's state and a dataset's
 * sampler. DJL's jar is an automatic module, so it is open to this on the module path too.
 */
final class DjlFields {
  private DjlFields() {}

  static Object get(Object target, Class<?> owner, String name) {
    try {
      return open(owner, name).get(target);
    } catch (ReflectiveOperationException | InaccessibleObjectException e) {
      throw unreachable(owner, name, e);
    }
  }

  static void set(Object target, Class<?> owner, String name, Object value) {
    try {
      open(owner, name).set(target, value);
    } catch (ReflectiveOperationException | InaccessibleObjectException e) {
      throw unreachable(owner, name, e);
    }
  }

  private static Field open(Class<?> owner, String name) throws NoSuchFieldException {
    Field field = owner.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }

  private static IllegalStateException unreachable(Class<?> owner, String name, Exception cause) {
    return new IllegalStateException(
        "the field %s of %s cannot be reached: %s. Use DJL 0.36, and open a package of your own to this library."
            .formatted(name, owner.getName(), cause),
        cause);
  }
}
