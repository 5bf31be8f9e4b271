/** Forms a group over RDMA cables, around a coordinator on TCP. */
@NullMarked
package io.nuvec.distributed.internal.jaccl;

import org.jspecify.annotations.NullMarked;
