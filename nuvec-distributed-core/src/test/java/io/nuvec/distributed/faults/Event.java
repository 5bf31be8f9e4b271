package io.nuvec.distributed.faults;

/**
 * A line from a {@link Worker}.
 *
 * @param millis on the wall clock, which the processes of one machine share
 * @param finished the calls that the rank has finished in this generation
 * @param blamed the rank at fault, or -1
 */
record Event(String kind, long millis, long generation, long finished, int blamed, String text) {
  static String marker(String kind) {
    return "@" + kind + " ";
  }

  static Event decode(String line) {
    String[] parts = line.substring(line.indexOf('@') + 1).split(" ", 6);
    return new Event(
        parts[0],
        Long.parseLong(parts[1]),
        Long.parseLong(parts[2]),
        Long.parseLong(parts[3]),
        Integer.parseInt(parts[4]),
        parts[5]);
  }

  String encode() {
    return marker(kind) + millis + " " + generation + " " + finished + " " + blamed + " " + text;
  }
}
