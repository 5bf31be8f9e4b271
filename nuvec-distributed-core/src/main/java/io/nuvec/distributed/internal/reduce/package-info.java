/** Internal: the arithmetic of reductions. */
@NullMarked
package io.nuvec.distributed.internal.reduce;

import org.jspecify.annotations.NullMarked;
