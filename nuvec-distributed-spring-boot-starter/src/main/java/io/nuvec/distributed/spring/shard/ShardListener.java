package io.nuvec.distributed.spring.shard;

import io.nuvec.distributed.spring.template.internal.ListenerHints;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/**
 * Marks a bean's method that reads or updates one copy of a shard. It takes the shard's state, and
 * then at most one request. {@link Shards#invokeEach} runs it on many threads at once, so there it
 * must only read. {@link Shards#update} runs it alone on its copy, and may run it twice.
 */
@Documented
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@Reflective(ListenerHints.class)
public @interface ShardListener {
  /** The name that callers give: unique among the listeners of its {@link Shards}. */
  String value();

  /** The name of its {@link Shards} bean. It can be left out if there is only one. */
  String shards() default "";

  /** How many calls of {@code invokeEach} may run at once in the whole group, up to 1,024. */
  int concurrency() default 16;
}
