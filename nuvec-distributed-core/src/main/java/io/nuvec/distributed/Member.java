package io.nuvec.distributed;

import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The process that holds a rank in one generation of a group. Immutable. */
public final class Member {
  private final String id;
  private final @Nullable String address;
  private final @Nullable String version;

  private Member(String id, @Nullable String address, @Nullable String version) {
    this.id = Objects.requireNonNull(id, "id");
    this.address = address;
    this.version = version;
  }

  /**
   * A member, for an implementation of {@link Group} or a test.
   *
   * @param address {@code host:port}, or null if it has none
   */
  public static Member of(String id, @Nullable String address) {
    return new Member(id, address, null);
  }

  /** A copy with this {@link #version}, or with none if that is null. */
  public Member withVersion(@Nullable String version) {
    return new Member(id, address, version);
  }

  /**
   * Names the member across generations. In an elastic group, where its rank may change, this is
   * its {@code elastic.member-id}. In a group of fixed size it is its rank, in decimal.
   */
  public String id() {
    return id;
  }

  /**
   * The {@code host:port} at which other ranks dial it, or the first if it has several. Empty where
   * this rank knows none, as in a group of one.
   */
  public Optional<String> address() {
    return Optional.ofNullable(address);
  }

  /**
   * The version of its application, from its {@code nuvec.distributed.app-version}. Empty if it has
   * none, and on MLX's wire, which cannot carry one.
   */
  public Optional<String> version() {
    return Optional.ofNullable(version);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Member member
        && id.equals(member.id)
        && Objects.equals(address, member.address)
        && Objects.equals(version, member.version);
  }

  @Override
  public int hashCode() {
    return Objects.hash(id, address, version);
  }

  @Override
  public String toString() {
    return address == null ? id : id + " at " + address;
  }
}
