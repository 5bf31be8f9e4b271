package io.nuvec.distributed.internal.config;

import org.jspecify.annotations.Nullable;

/**
 * What the settings say about the address of a rank that is on no list of hosts.
 *
 * @param listen the setting {@code ring.listen}, with port 0 if it gives none
 */
public record OwnAddress(@Nullable Advertise advertise, @Nullable HostPort listen) {
  static OwnAddress of(RawSettings raw) {
    return new OwnAddress(
        raw.find(Setting.RING_ADVERTISE).map(Advertise::parse).orElse(null),
        raw.find(Setting.RING_LISTEN).map(AddressParser::withOptionalPort).orElse(null));
  }
}
