/** Internal: forming a group over a ring of TCP connections. */
@NullMarked
package io.nuvec.distributed.internal.ring;

import org.jspecify.annotations.NullMarked;
