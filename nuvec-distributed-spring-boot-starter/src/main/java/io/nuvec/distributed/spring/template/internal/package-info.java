/**
 * How the ranks agree on invocations, and run them. Not for applications: anything here may change.
 */
@NullMarked
package io.nuvec.distributed.spring.template.internal;

import org.jspecify.annotations.NullMarked;
