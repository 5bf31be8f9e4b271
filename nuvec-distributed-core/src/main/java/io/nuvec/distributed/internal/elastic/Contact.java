package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.internal.config.HostPort;

/**
 * A process that takes part in an elastic group.
 *
 * @param id random, and new at each start, so that seniority belongs to the process
 * @param memberId its name to the application, which a restart may keep
 * @param address what others dial
 */
record Contact(long id, String memberId, HostPort address) {
  @Override
  public String toString() {
    return memberId + " at " + address;
  }
}
