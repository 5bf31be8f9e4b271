package io.nuvec.distributed.internal.group;

import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import org.jspecify.annotations.Nullable;

/** A group has formed or gone down. Only {@link FlightEvents} may load this class. */
@Name(FlightEvents.CHANGE)
@Label("Change of a Group")
@Category("nuvec-distributed")
@StackTrace(false)
final class ChangeEvent extends Event {
  @Label("Member")
  String member = "";

  @Label("Group")
  long group;

  @Label("Generation")
  long generation;

  @Label("Rank")
  int rank;

  @Label("Members")
  String members = "";

  @Label("Cause")
  @Description("Why it went down. It has none if it has formed")
  @Nullable String cause;
}
