package io.nuvec.distributed.internal.elastic;

/**
 * One history of the application's state. It begins when processes go on of which none has worked
 * before, and passes to whoever works with one that has it.
 *
 * @param id the session of the generation that began it
 * @param age how many milliseconds ago that was, when this was said
 */
record Lineage(long id, long age) {
  static final Lineage NONE = new Lineage(0, 0);

  boolean isNone() {
    return id == 0;
  }
}
