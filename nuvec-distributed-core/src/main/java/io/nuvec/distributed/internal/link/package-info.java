/** Internal: non-blocking ordered byte streams to one peer. */
@NullMarked
package io.nuvec.distributed.internal.link;

import org.jspecify.annotations.NullMarked;
