package io.nuvec.distributed.internal.forming;

import io.nuvec.distributed.internal.group.ConnectedGroup;
import java.io.IOException;

/** Members that have found each other, and have agreed on how to talk. */
public interface Meeting {
  /**
   * Links them into a group, or else frees all that the meeting holds.
   *
   * @throws IOException if a member drops out, and forming must start over
   */
  ConnectedGroup link(Forming forming) throws IOException;
}
