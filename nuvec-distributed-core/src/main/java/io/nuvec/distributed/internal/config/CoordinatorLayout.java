package io.nuvec.distributed.internal.config;

/**
 * A ring of fixed size, whose ranks learn each other's addresses from rank 0.
 *
 * @param coordinator where rank 0 listens. It can be dialled, unless this is rank 0.
 */
public record CoordinatorLayout(int rank, int size, HostPort coordinator, OwnAddress ownAddress)
    implements Layout {}
