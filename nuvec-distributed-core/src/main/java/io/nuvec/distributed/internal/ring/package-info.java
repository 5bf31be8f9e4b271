/**
 * Internal: the rendezvous of ranks that know each other's addresses, round a ring of TCP
 * connections.
 */
@NullMarked
package io.nuvec.distributed.internal.ring;

import org.jspecify.annotations.NullMarked;
