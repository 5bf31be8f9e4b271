package io.nuvec.distributed.internal.group;

import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.EventType;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;

/** One call, for the flight recorder. Only {@link FlightEvents} may load this class. */
@Name(FlightEvents.CALL)
@Label("Call")
@Category("nuvec-distributed")
@StackTrace(false)
final class CallEvent extends Event {
  static final EventType TYPE = EventType.getEventType(CallEvent.class);

  @Label("Member")
  String member = "";

  @Label("Group")
  @Description("The same on all ranks, and another for each generation and sub-group")
  long group;

  @Label("Size")
  int size;

  @Label("Number")
  @Description("Counts the group's collectives from 1. A send or receive has 0")
  long number;

  @Label("Operation")
  String operation = "";

  @Label("Data")
  @DataAmount
  long bytes;

  @Label("Failed")
  boolean failed;
}
