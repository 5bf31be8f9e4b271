/** Internal: greeted and authenticated connections that carry small messages. */
@NullMarked
package io.nuvec.distributed.internal.control;

import org.jspecify.annotations.NullMarked;
