package io.nuvec.distributed.spring.template;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a bean's method that runs on every rank when any rank {@linkplain GroupOperations invokes}
 * its name.
 *
 * <p>The method takes, in any order, at most one request and at most one {@link
 * io.nuvec.distributed.Group}. It may make collective calls on that group, the same on every rank,
 * until it returns; it must not use the {@code Group} bean, which belongs to the application's own
 * threads. A rank's listeners run one at a time on one thread, which is interrupted if the
 * invocation's deadline passes.
 */
@Documented
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
public @interface GroupListener {
  /** The name that callers give: unique in the application, of 1 to 200 characters. */
  String value();
}
