package io.nuvec.distributed.internal.config;

/** Who is in a group and how they are reached, already checked. */
public sealed interface Layout permits RingLayout, JacclLayout {
  int rank();

  int size();
}
