/** Links over RDMA verbs, and the binding to the system's verbs library. */
@NullMarked
package io.nuvec.distributed.internal.verbs;

import org.jspecify.annotations.NullMarked;
