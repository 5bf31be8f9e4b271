/** The Group bean of a Spring Boot application, and its events. */
@NullMarked
package io.nuvec.distributed.spring;

import org.jspecify.annotations.NullMarked;
