package io.nuvec.distributed.internal.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.HostPort;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import org.junit.jupiter.api.Test;

class DialFailuresTest {
  private final DialFailures failures = new DialFailures(new HostPort("b", 1));

  @Test
  void aRefusalCountsOnlyWhileNoAddressIsUnanswered() throws IOException {
    failures.add(loopback(1), new ConnectException("Verbindung abgelehnt"));
    failures.add(loopback(2), new SocketException("Network is down"));
    assertThat(failures.toException())
        .isInstanceOf(ConnectException.class)
        .hasMessage("127.0.0.1: connection refused; 127.0.0.2: network is down");

    failures.add(loopback(3), new SocketTimeoutException("no answer"));
    assertThat(failures.toException()).isInstanceOf(SocketTimeoutException.class);
  }

  @Test
  void onlyOnAMacMayNoRouteMeanAMissingPermission() {
    assertThat(DialFailures.noRouteHint("Mac OS X")).contains("Local Network");
    assertThat(DialFailures.noRouteHint("Linux")).isEmpty();
  }

  private static InetAddress loopback(int last) throws IOException {
    return InetAddress.getByAddress(new byte[] {127, 0, 0, (byte) last});
  }
}
