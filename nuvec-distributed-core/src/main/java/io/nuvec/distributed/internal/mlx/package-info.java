/** Internal: sharing a ring with MLX processes, on MLX's own wire. */
@NullMarked
package io.nuvec.distributed.internal.mlx;

import org.jspecify.annotations.NullMarked;
