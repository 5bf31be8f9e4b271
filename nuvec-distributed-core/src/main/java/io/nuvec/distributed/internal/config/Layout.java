package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.Backend;

/** Who is in a group and how they are reached, already checked. */
public sealed interface Layout permits RingLayout, JacclLayout {
  Backend backend();

  int rank();

  int size();
}
