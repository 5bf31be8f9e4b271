package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.DistributedConfigurationException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A ring of fixed size, whose ranks learn each other's addresses through the application.
 *
 * @param exchange given this rank's address, returns every rank's
 */
public record ExchangeLayout(
    int rank, int size, Function<String, List<String>> exchange, OwnAddress ownAddress)
    implements Layout {

  /** Reads what the exchange returned to the rank with that address. */
  public List<HostPort> check(@Nullable List<String> returned, HostPort own) {
    Position subject = () -> "the address exchange of rank " + rank;
    if (returned == null || returned.size() != size) {
      throw new DistributedConfigurationException(
          "%s returned %s, but the size is %d. Return one host:port for each rank, in rank order."
              .formatted(
                  subject.where(),
                  returned == null ? "null" : "a list of " + returned.size(),
                  size));
    }
    List<HostPort> addresses = new ArrayList<>();
    for (String text : returned) {
      Position entry = subject.at("the address of rank " + addresses.size());
      if (text == null) {
        throw entry.error("it is null. Return only once every rank's address is known.");
      }
      HostPort address = AddressParser.parse(text, entry);
      if (address.isPlaceholder()) {
        throw entry.error(address + " cannot be dialled. Pass on each address as it was given.");
      }
      addresses.add(address);
    }
    if (!addresses.get(rank).equals(own)) {
      throw new DistributedConfigurationException(
          ("%s was given %s, but returned %s for that rank. Return this forming's addresses,"
                  + " unchanged and in rank order, and give every process a rank of its own.")
              .formatted(subject.where(), own, addresses.get(rank)));
    }
    return addresses;
  }
}
