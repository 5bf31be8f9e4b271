/** Internal: from addresses to a roster and its links. */
@NullMarked
package io.nuvec.distributed.internal.rendezvous;

import org.jspecify.annotations.NullMarked;
