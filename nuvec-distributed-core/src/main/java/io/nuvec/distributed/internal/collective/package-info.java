/** Internal: the algorithm of each call, and the paths that data can take. */
@NullMarked
package io.nuvec.distributed.internal.collective;

import org.jspecify.annotations.NullMarked;
