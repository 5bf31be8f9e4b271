/** The RDMA devices that the JACCL backend can use on this machine. */
@NullMarked
package io.nuvec.distributed.rdma;

import org.jspecify.annotations.NullMarked;
