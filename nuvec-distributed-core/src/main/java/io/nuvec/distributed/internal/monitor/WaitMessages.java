package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.util.Deadline;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalInt;

/** What a rank says of a call that waits. {@code why} is a clause such as "rank 2 is late". */
final class WaitMessages {
  private WaitMessages() {}

  static String timedOut(Monitor monitor, Duration limit, String why) {
    List<String> silent = silentMembers(monitor);
    String wayOut =
        silent.isEmpty()
            ? "Make the same calls on every rank"
            : "Look for a process that is frozen or cut off";
    return "%s waited %s in %s: %s. %s, or raise nuvec.distributed.call-timeout."
        .formatted(
            monitor.ownName(),
            Deadline.describe(limit),
            monitor.calls.current().numbered(),
            joined(silent, why),
            wayOut);
  }

  static String stillWaiting(Monitor monitor, Duration waited, String why) {
    OptionalInt straggler = monitor.straggler();
    return "%s has waited %s in %s: %s. It gives up after %s (nuvec.distributed.call-timeout).%s"
        .formatted(
            monitor.ownName(),
            roughly(waited),
            monitor.calls.current().numbered(),
            joined(silentMembers(monitor), why),
            Deadline.describe(monitor.callTimeout()),
            straggler.isEmpty()
                ? ""
                : " The straggler is " + monitor.names.of(straggler.getAsInt()) + ".");
  }

  static List<String> silentMembers(Monitor monitor) {
    return monitor.silences().entrySet().stream()
        .filter(peer -> peer.getValue().overdue())
        .sorted(Comparator.comparing(peer -> peer.getValue().length().negated()))
        .map(
            peer ->
                monitor.names.of(peer.getKey())
                    + " has been silent for "
                    + roughly(peer.getValue().length()))
        .toList();
  }

  /** The silent come first, since others are late only because they wait for those. */
  private static String joined(List<String> silent, String why) {
    return silent.isEmpty() ? why : String.join("; ", silent) + "; " + why;
  }

  private static String roughly(Duration time) {
    return Deadline.describe(
        time.truncatedTo(time.toSeconds() > 0 ? ChronoUnit.SECONDS : ChronoUnit.MILLIS));
  }
}
