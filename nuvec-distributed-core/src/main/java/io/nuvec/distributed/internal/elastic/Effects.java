package io.nuvec.distributed.internal.elastic;

/** What a {@link Participant} asks of the world. No method blocks or calls back. */
interface Effects {
  /** May end in {@link Participant#gone} or {@link Participant#rejectedBy}, or in silence. */
  void send(Contact to, Message message);

  /** Ends in {@link Participant#storeRead} or {@link Participant#storeFailed}, or in silence. */
  void read(long request);

  /** Ends in {@link Participant#storeWritten} or {@link Participant#storeFailed}, or in silence. */
  void write(long request, long version, RosterRecord record);

  /**
   * This generation replaces all before it. A process that it includes links with the others if
   * {@link Standing#mayLink} allows, and reports to {@link Participant#linked}, {@link
   * Participant#worked} and {@link Participant#ended}.
   */
  void adopt(Generation generation);

  /** Tells the operator of something that has happened once. */
  void warn(String text);
}
