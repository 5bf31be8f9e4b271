package io.nuvec.distributed.spring.internal;

import java.util.Map;

/** A part of the starter that has a say in health and in the endpoint. It must not block. */
public interface Inspected {
  /** Why this member cannot serve requests although its group is up, or nothing. */
  String whyNotReady();

  /** Adds what health shows, in types that JSON and JMX can carry. */
  default void addHealth(Map<String, Object> facts) {}

  /** Adds what only the endpoint shows. */
  void addDetails(Map<String, Object> facts);
}
