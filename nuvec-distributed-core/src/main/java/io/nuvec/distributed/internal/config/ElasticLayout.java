package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.elastic.RosterStore;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * A ring whose members come and go, and find each other in a store. Its rank and size are those of
 * a member that has no place yet.
 *
 * @param storeLocation {@code file:FOLDER}, {@code jdbc} or {@code kubernetes}, with the kind in
 *     lower case. If {@code store} is given, it is only that object's name for messages.
 * @param store the application's own store, which the group never closes
 * @param joinDelay may be zero
 * @param memberId the setting, if it was given. See {@link #newMemberId}.
 */
public record ElasticLayout(
    String storeLocation,
    @Nullable RosterStore store,
    String name,
    int minSize,
    int maxSize,
    Duration joinDelay,
    @Nullable String memberId,
    OwnAddress ownAddress)
    implements Layout {

  @Override
  public int rank() {
    return 0;
  }

  @Override
  public int size() {
    return 1;
  }

  @Override
  public boolean isAlone() {
    return false;
  }

  /**
   * The configured id, else this host's name and a random part. A member asks once and keeps the
   * answer; members that share one configuration then still differ.
   */
  public String newMemberId() {
    if (memberId != null) {
      return memberId;
    }
    String host = HostNameRank.thisHost();
    String random = HexFormat.of().toHexDigits(new SecureRandom().nextInt());
    return host.isEmpty() ? random : host + "-" + random;
  }
}
