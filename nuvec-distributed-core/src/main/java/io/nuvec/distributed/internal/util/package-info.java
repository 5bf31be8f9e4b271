/** Internal: threads, deadlines, and the codec of small messages. */
@NullMarked
package io.nuvec.distributed.internal.util;

import org.jspecify.annotations.NullMarked;
