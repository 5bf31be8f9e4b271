/**
 * Internal: a process's place in a roster, with the one control network and failure detector that
 * all its communicators share.
 */
@NullMarked
package io.nuvec.distributed.internal.node;

import org.jspecify.annotations.NullMarked;
