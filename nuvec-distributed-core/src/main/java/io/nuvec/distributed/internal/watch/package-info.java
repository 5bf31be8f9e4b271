/**
 * Internal: what decides that a communicator has failed, tells its peers, and releases what it
 * holds.
 */
@NullMarked
package io.nuvec.distributed.internal.watch;

import org.jspecify.annotations.NullMarked;
