/** Internal: ranks gather at rank 0, the coordinator, which tells each what it must know. */
@NullMarked
package io.nuvec.distributed.internal.star;

import org.jspecify.annotations.NullMarked;
