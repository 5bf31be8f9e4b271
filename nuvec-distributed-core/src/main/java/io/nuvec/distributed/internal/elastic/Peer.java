package io.nuvec.distributed.internal.elastic;

/**
 * A process that takes part in an elastic group.
 *
 * @param id random, and new at each start, so that seniority belongs to the process
 * @param memberId its name to the application, which a restart may keep
 * @param address the {@code host:port} that others dial
 */
record Peer(long id, String memberId, String address) {
  @Override
  public String toString() {
    return memberId + " at " + address;
  }
}
