/**
 * Internal: groups whose members come and go. {@code Participant} is the protocol, a state machine
 * with no I/O and no clock.
 */
@NullMarked
package io.nuvec.distributed.internal.elastic;

import org.jspecify.annotations.NullMarked;
