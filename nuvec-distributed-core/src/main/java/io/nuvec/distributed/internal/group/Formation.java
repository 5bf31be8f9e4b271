package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.internal.collective.Collectives;
import io.nuvec.distributed.internal.membership.Watch;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What forming hands over to become a group.
 *
 * @param watch owns the links, and has not been started
 * @param collectives the schedules of the wire, over the exchange of the watch
 * @param details for health: {@code backend} and whatever else the backend knows. The wire and the
 *     topology are added.
 * @param side forms a side group, each time it is asked; null where there can be none
 * @param release frees what the backend holds, such as its listener, after the links are closed
 */
public record Formation(
    Watch watch,
    Collectives collectives,
    long generation,
    Map<String, String> details,
    @Nullable Supplier<Formation> side,
    Runnable release) {

  /** With this library's own schedules. */
  public Formation(
      Watch watch,
      long generation,
      Map<String, String> details,
      @Nullable Supplier<Formation> side,
      Runnable release) {
    this(
        watch,
        new Collectives(watch.wiring(), watch.exchange()),
        generation,
        details,
        side,
        release);
  }
}
