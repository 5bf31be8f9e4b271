/** Internal: choosing a backend, caching its group, and its lifecycle over generations. */
@NullMarked
package io.nuvec.distributed.internal.registry;

import org.jspecify.annotations.NullMarked;
