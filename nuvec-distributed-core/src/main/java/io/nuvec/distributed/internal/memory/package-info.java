/** Internal: the storage behind a buffer. */
@NullMarked
package io.nuvec.distributed.internal.memory;

import org.jspecify.annotations.NullMarked;
