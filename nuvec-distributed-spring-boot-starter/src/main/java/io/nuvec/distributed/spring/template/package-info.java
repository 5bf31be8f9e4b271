/** Runs a request that reached one rank on every rank, in one agreed order. */
@NullMarked
package io.nuvec.distributed.spring.template;

import org.jspecify.annotations.NullMarked;
