/** Internal: checked settings and layouts, as forming needs them. */
@NullMarked
package io.nuvec.distributed.internal.config;

import org.jspecify.annotations.NullMarked;
