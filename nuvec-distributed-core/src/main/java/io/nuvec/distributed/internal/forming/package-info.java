/**
 * Internal: the one way in which a group forms, whatever finds its members and whatever links them.
 */
@NullMarked
package io.nuvec.distributed.internal.forming;

import org.jspecify.annotations.NullMarked;
