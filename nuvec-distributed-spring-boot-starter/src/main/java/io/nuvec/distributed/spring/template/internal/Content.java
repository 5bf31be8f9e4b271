package io.nuvec.distributed.spring.template.internal;

import java.util.Map;

/**
 * What a caller asks for.
 *
 * @param route for a listener of the starter's own, such as which shards each rank is to read
 * @param misfits whether the caller's own listener cannot take the request
 * @param headers what carries the caller's trace
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or printed.
public record Content(
    String listener,
    Results results,
    Payload payload,
    byte[] route,
    boolean misfits,
    Map<String, String> headers) {
  static final byte[] NO_ROUTE = {};

  Content with(Payload whole) {
    return new Content(listener, results, whole, route, misfits, headers);
  }
}
