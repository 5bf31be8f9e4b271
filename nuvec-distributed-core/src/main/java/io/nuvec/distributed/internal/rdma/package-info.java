/** Internal: the binding to the verbs library, its links, and JACCL on them. */
@NullMarked
package io.nuvec.distributed.internal.rdma;

import org.jspecify.annotations.NullMarked;
