/** Internal: schedules over links, and the loop that drives them. */
@NullMarked
package io.nuvec.distributed.internal.collective;

import org.jspecify.annotations.NullMarked;
