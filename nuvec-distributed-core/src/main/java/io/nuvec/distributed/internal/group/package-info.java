/** Internal: the connected group. */
@NullMarked
package io.nuvec.distributed.internal.group;

import org.jspecify.annotations.NullMarked;
