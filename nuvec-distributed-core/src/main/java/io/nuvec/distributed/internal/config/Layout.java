package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.Backend;

/** Who is in a group and how they are reached, already checked. */
public sealed interface Layout
    permits RingLayout, CoordinatorLayout, ExchangeLayout, ElasticLayout, JacclLayout {
  default Backend backend() {
    return Backend.RING;
  }

  int rank();

  int size();

  /** Whether this process is the whole group for good, so that there is nothing to form. */
  default boolean isAlone() {
    return size() == 1;
  }
}
