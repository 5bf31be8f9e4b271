package io.nuvec.distributed.internal.elastic;

/** The last place in which a process worked, which tells whose state it has, and how fresh. */
record Seniority(Lineage lineage, long generation, int rank) {
  static final Seniority NEWCOMER = new Seniority(Lineage.NONE, 0, 0);
}
