package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.group.Communicator;
import java.io.IOException;

/** Members that have found each other, and have agreed on how to talk. */
public interface Meeting {
  /**
   * Links them into a group, or else frees all that the meeting holds.
   *
   * @throws IOException if a member drops out, and forming must start over
   */
  Communicator link(Forming forming) throws IOException;
}
