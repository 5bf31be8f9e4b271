/** The vocabulary: a group of ranks, the buffers they exchange, and the ways a call fails. */
@NullMarked
package io.nuvec.distributed;

import org.jspecify.annotations.NullMarked;
