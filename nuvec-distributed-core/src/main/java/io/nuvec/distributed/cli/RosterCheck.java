package io.nuvec.distributed.cli;

import io.nuvec.distributed.internal.config.ElasticLayout;
import io.nuvec.distributed.internal.elastic.StoredRoster;
import io.nuvec.distributed.internal.store.Stores;
import java.io.IOException;
import java.util.Optional;

/** Shows whom the store lists for an elastic group. It writes nothing, and dials no member. */
final class RosterCheck {
  private RosterCheck() {}

  static void run(ElasticLayout layout, Report report) {
    String location = layout.storeLocation();
    if (!location.startsWith("file:")) {
      report.note(
          "The store %s is not checked, as only the application has its client. /actuator/nuvec lists the members."
              .formatted(location));
      return;
    }
    try (Stores.Opened store = Stores.open(location)) {
      Optional<StoredRoster> roster = StoredRoster.read(store, layout.name());
      if (roster.isPresent()) {
        show(roster.get(), layout, report);
      } else {
        report.note(
            "The store has no group '%s' yet. If one runs, check the folder, and set elastic.name to its spring.application.name."
                .formatted(layout.name()));
      }
    } catch (IOException e) {
      report.problem("The roster cannot be read: " + e.getMessage());
    }
  }

  private static void show(StoredRoster roster, ElasticLayout layout, Report report) {
    Report.Table table = report.table("members", "rank", "id", "address", "state");
    roster
        .entries()
        .forEach(
            entry ->
                table.add(
                    table.rows().size(),
                    entry.id(),
                    entry.address().toString(),
                    entry.hasLeft() ? "left" : "listed"));
    long listed = roster.entries().stream().filter(entry -> !entry.hasLeft()).count();
    report.note(
        "The store lists %s members for generation %s of '%s'. One that has died stays listed until it is replaced, and spares are not listed."
            .formatted(listed, roster.generation(), layout.name()));
    if (listed >= layout.maxSize()) {
      report.note(
          "With elastic.max-size at " + layout.maxSize() + ", a newcomer would be a spare.");
    }
  }
}
