/** Training in one ring with Python ranks of MLX. */
@NullMarked
package io.nuvec.distributed.mlx;

import org.jspecify.annotations.NullMarked;
