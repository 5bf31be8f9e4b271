/** What the starter's packages share. Not for applications: anything here may change. */
@NullMarked
package io.nuvec.distributed.spring.internal;

import org.jspecify.annotations.NullMarked;
