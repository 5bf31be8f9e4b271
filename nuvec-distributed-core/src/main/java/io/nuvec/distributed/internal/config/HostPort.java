package io.nuvec.distributed.internal.config;

/**
 * An address as the user wrote it, never resolved ahead of its use.
 *
 * @param host a name or a literal; an IPv6 literal has no brackets
 * @param port 0 marks a placeholder
 */
public record HostPort(String host, int port) {
  /** Whether this stands for "no address" or "every interface", and so must never be dialled. */
  public boolean isPlaceholder() {
    return port == 0 || isWildcard();
  }

  /** Whether the host stands for every interface. */
  public boolean isWildcard() {
    return host.equals("0.0.0.0") || host.equals("::");
  }

  /** This address, with the given port if it has none. */
  public HostPort orPort(int fallback) {
    return port == 0 ? new HostPort(host, fallback) : this;
  }

  @Override
  public String toString() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}
