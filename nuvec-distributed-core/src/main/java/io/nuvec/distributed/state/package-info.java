/**
 * State that every member holds, and that outlives any of them. Start at {@code ReplicatedState}.
 */
@NullMarked
package io.nuvec.distributed.state;

import org.jspecify.annotations.NullMarked;
