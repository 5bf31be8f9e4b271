/**
 * Internal: forming on wire version 1, which a group speaks while it has a rank of release 0.1.0.
 * Its bytes are frozen.
 */
@NullMarked
package io.nuvec.distributed.internal.version1;

import org.jspecify.annotations.NullMarked;
