/** Internal: making the links between the ranks of a communicator, over TCP or shared memory. */
@NullMarked
package io.nuvec.distributed.internal.transport;

import org.jspecify.annotations.NullMarked;
