/** Internal: the calls of a group, each with its schedules, and the loop that moves their bytes. */
@NullMarked
package io.nuvec.distributed.internal.collective;

import org.jspecify.annotations.NullMarked;
