/** Data-parallel training with the Deep Java Library, which the application supplies. */
@NullMarked
package io.nuvec.distributed.djl;

import org.jspecify.annotations.NullMarked;
