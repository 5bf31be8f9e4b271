/** Internal: choosing a backend, and forming one generation after another. */
@NullMarked
package io.nuvec.distributed.internal.lifecycle;

import org.jspecify.annotations.NullMarked;
