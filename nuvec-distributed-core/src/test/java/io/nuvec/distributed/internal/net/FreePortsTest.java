package io.nuvec.distributed.internal.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.AddressParser;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FreePortsTest {
  @Test
  void portIsFreeExactlyWhileNobodyListens() throws IOException {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    int port = FreePorts.next();
    try (ServerSocket listener = new ServerSocket(port, 1, loopback)) {
      assertThat(FreePorts.whyNotFree(loopback, port)).isPresent();
      assertThat(FreePorts.whyNotFree(ip("0.0.0.0"), port)).isPresent();
    }
    assertThat(FreePorts.whyNotFree(loopback, port)).isEmpty();
  }

  /** The binder follows the BSDs, where only the very same address and port collide. */
  @ParameterizedTest
  @CsvSource({
    "0.0.0.0, 127.0.0.1, false",
    "::, 127.0.0.1, false",
    "127.0.0.1, 0.0.0.0, false",
    "127.0.0.1, 127.0.0.1, false",
    "127.0.0.2, 127.0.0.1, true"
  })
  void listenerOnAnOverlappingAddressIsFoundWhereBindsMayOverlap(
      String listening, String wanted, boolean free) {
    FreePorts.Binder bsd =
        (address, port) ->
            port == 7 && address.equals(ip(listening))
                ? Optional.of(new BindException())
                : Optional.empty();

    assertThat(FreePorts.whyNotFree(ip(wanted), 7, true, bsd).isEmpty()).isEqualTo(free);
  }

  private static InetAddress ip(String literal) {
    return AddressParser.literal(literal).orElseThrow();
  }
}
