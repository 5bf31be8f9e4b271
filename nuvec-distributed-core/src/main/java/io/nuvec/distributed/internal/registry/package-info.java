/** Internal: choosing a backend, caching its group, and forming it again. */
@NullMarked
package io.nuvec.distributed.internal.registry;

import org.jspecify.annotations.NullMarked;
