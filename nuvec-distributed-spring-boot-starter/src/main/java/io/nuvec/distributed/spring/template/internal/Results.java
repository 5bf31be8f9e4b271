package io.nuvec.distributed.spring.template.internal;

/** Whose results a caller wants. Their order is part of the wire format. */
public enum Results {
  NONE,
  OWN,
  ALL,
  /** Every rank's result or error. */
  SETTLED;

  boolean areShared() {
    return this == ALL || this == SETTLED;
  }
}
