/** The roster stores that a setting can name, and what all stores share. */
@NullMarked
package io.nuvec.distributed.internal.store;

import org.jspecify.annotations.NullMarked;
