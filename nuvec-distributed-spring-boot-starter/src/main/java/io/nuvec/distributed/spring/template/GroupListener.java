package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.spring.template.internal.ListenerHints;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/**
 * Marks a bean's method that runs on every rank when any rank {@linkplain GroupOperations invokes}
 * its name.
 *
 * <p>The method takes, in any order, at most one request and at most one {@link
 * io.nuvec.distributed.Group}. It may make collective calls on that group, the same on every rank,
 * until it returns; it must not use the {@code Group} bean, which belongs to the application's own
 * threads. Listeners without a {@link #concurrency} run one at a time on one thread, in the same
 * order on every rank.
 */
@Documented
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@Reflective(ListenerHints.class)
public @interface GroupListener {
  /** The name that callers give: unique in the application, of 1 to 200 characters. */
  String value();

  /**
   * How many invocations of this listener may run at once, up to 1,024. Each has a thread and a
   * {@code Group} of its own, and none waits for another listener's. They run in no particular
   * order, so the method must be safe for threads, and must hold no lock across a collective call.
   * Fewer run where links are scarce, with a warning in the log.
   *
   * <p>Listeners that take a {@code Group} share 64 slots, in proportion to this number. If ranks
   * differ in it, the lowest applies.
   *
   * <p>With the default, 0, the listener takes its turn in the common order.
   */
  int concurrency() default 0;

  /**
   * Whether the deadline and a shutdown interrupt the listener's thread. Its collective calls fail
   * either way. An interrupt ends a sleep or a wait, but also closes for good any NIO channel that
   * the thread is using, such as the files of a Lucene index.
   */
  boolean interruptible() default false;
}
