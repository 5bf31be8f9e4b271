/** Internal: who is in the group and alive: greeting, heartbeats, failure and goodbye. */
@NullMarked
package io.nuvec.distributed.internal.membership;

import org.jspecify.annotations.NullMarked;
