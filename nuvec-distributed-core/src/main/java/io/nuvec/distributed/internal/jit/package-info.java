/** Internal: control over what the JIT compiler inlines. */
@NullMarked
package io.nuvec.distributed.internal.jit;

import org.jspecify.annotations.NullMarked;
