package io.nuvec.distributed.internal.net;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Objects;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What every user of a socket needs. */
public final class Sockets {
  private static final Logger log = LoggerFactory.getLogger(Sockets.class);
  private static final int KEEP_ALIVE_PROBES = 3;

  private Sockets() {}

  public static void configure(SocketChannel channel) throws IOException {
    channel.configureBlocking(false);
    channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
  }

  /** Has the kernel reset the connection once the other host has been silent about this long. */
  public static void keepAlive(SocketChannel channel, Duration limit) throws IOException {
    int seconds = (int) Math.max(1, Math.min(limit.toSeconds() / (KEEP_ALIVE_PROBES + 1), 7200));
    channel.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
    setIfSupported(channel, ExtendedSocketOptions.TCP_KEEPIDLE, seconds);
    setIfSupported(channel, ExtendedSocketOptions.TCP_KEEPINTERVAL, seconds);
    setIfSupported(channel, ExtendedSocketOptions.TCP_KEEPCOUNT, KEEP_ALIVE_PROBES);
  }

  public static EOFException ended() {
    return new EOFException("the connection was closed");
  }

  /** The exception as a clause that can stand in brackets. */
  public static String reason(IOException e) {
    String message = Objects.requireNonNullElse(e.getMessage(), "");
    return message.isEmpty()
        ? e.getClass().getSimpleName()
        : Character.toLowerCase(message.charAt(0)) + message.substring(1);
  }

  public static void closeQuietly(@Nullable Closeable resource) {
    try {
      if (resource != null) {
        resource.close();
      }
    } catch (IOException e) {
      log.debug("closing {} failed", resource, e);
    }
  }

  private static void setIfSupported(SocketChannel channel, SocketOption<Integer> option, int value)
      throws IOException {
    if (channel.supportedOptions().contains(option)) {
      channel.setOption(option, value);
    }
  }
}
