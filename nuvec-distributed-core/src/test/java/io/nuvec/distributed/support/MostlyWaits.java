package io.nuvec.distributed.support;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;

/**
 * Marks tests that spend their time waiting for time limits to pass, which the build runs several
 * at once. They must not look at what the whole JVM shares, such as its threads, memory or log.
 */
@Tag("mostly-waits")
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
public @interface MostlyWaits {}
