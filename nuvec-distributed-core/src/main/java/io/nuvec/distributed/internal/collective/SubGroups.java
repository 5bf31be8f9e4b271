package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.Group;
import java.util.List;

/** Forms the sub-groups of one communicator, for the thread that is in its {@link Split}. */
public interface SubGroups {
  /** How many a process may have open in one generation, at any depth. */
  int MOST_OPEN = 64;

  long openSubGroups();

  /**
   * Links these ranks of the communicator, in this order. All of them must ask for the same id.
   *
   * @throws UnsupportedOperationException if there is no route between them
   * @throws io.nuvec.distributed.DistributedException if their links do not come up
   */
  Group openSubGroup(long id, List<Integer> ranks);
}
