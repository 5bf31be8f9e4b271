package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.internal.config.HostPort;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.NoRouteToHostException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;

/** What became of each address of one host in one dial. */
final class DialFailures {
  private final boolean isName;
  private final Map<InetAddress, IOException> failures = new LinkedHashMap<>();

  DialFailures(HostPort target) {
    isName = !Addresses.isLiteral(target.host());
  }

  void add(InetAddress address, IOException cause) {
    failures.put(address, cause);
  }

  /**
   * One exception that lists them all. Its type is that of the failure that proves least about the
   * peer: a refusal at one address means nothing while another has not answered.
   */
  IOException toException() {
    String message =
        failures.entrySet().stream()
            .map(failure -> describe(failure.getKey(), failure.getValue()))
            .collect(Collectors.joining("; "));
    IOException all;
    if (has(ProtocolException.class)) {
      all = new ProtocolException(message);
    } else if (has(SocketTimeoutException.class)) {
      all = new SocketTimeoutException(message);
    } else if (has(EOFException.class)) {
      all = new EOFException(message);
    } else if (has(ConnectException.class)) {
      all = new ConnectException(message);
    } else if (has(NoRouteToHostException.class)) {
      all = new NoRouteToHostException(message + noRouteHint(System.getProperty("os.name", "")));
    } else {
      all = new IOException(message);
    }
    failures.values().forEach(all::addSuppressed);
    return all;
  }

  static String noRouteHint(String system) {
    return system.startsWith("Mac")
        ? "; macOS also says so if the app that started Java is not allowed in System Settings >"
            + " Privacy & Security > Local Network"
        : "";
  }

  private boolean has(Class<? extends IOException> type) {
    return failures.values().stream().anyMatch(type::isInstance);
  }

  private String describe(InetAddress address, IOException cause) {
    String reason = Sockets.reason(cause);
    if (cause instanceof ConnectException) {
      reason = "connection refused";
    } else if (cause instanceof NoRouteToHostException) {
      reason = "no route to host";
    }
    return isName ? address.getHostAddress() + ": " + reason : reason;
  }
}
