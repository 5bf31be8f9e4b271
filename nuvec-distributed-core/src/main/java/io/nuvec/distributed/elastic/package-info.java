/** Where an elastic group keeps its roster. */
@NullMarked
package io.nuvec.distributed.elastic;

import org.jspecify.annotations.NullMarked;
