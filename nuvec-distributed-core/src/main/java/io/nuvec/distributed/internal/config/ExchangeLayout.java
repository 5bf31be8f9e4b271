package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.Backend;
import java.util.List;
import java.util.function.Function;

/**
 * A ring of fixed size, whose ranks learn each other's addresses through the application.
 *
 * @param exchange given this rank's address, returns every rank's
 */
public record ExchangeLayout(
    int rank, int size, Function<String, List<String>> exchange, OwnAddress ownAddress)
    implements Layout {
  @Override
  public Backend backend() {
    return Backend.RING;
  }
}
