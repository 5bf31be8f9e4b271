/** Internal: all that is particular to the wire of MLX's ring. */
@NullMarked
package io.nuvec.distributed.internal.mlx;

import org.jspecify.annotations.NullMarked;
