/** Internal: heartbeats, finding out why a communicator has failed, and its teardown. */
@NullMarked
package io.nuvec.distributed.internal.monitor;

import org.jspecify.annotations.NullMarked;
