package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** The last step of linking a root communicator, in which the members say who they are. */
public final class Introductions {
  private final String appVersion;
  private final long lastSession;
  private final Set<Long> lastSessions = new HashSet<>();

  /** {@code lastSession} is that of the last elastic generation that this member linked, or 0. */
  public Introductions(GroupSettings settings, long lastSession) {
    appVersion = Objects.requireNonNullElse(settings.appVersion(), "");
    this.lastSession = lastSession;
  }

  /** Once they are made: the sessions of the generations that the members come from. */
  public Set<Long> lastSessions() {
    return lastSessions;
  }

  /** A barrier, which returns the members with their versions. */
  List<Member> exchange(Negotiation negotiation, Roster roster) throws IOException {
    List<Member> members = new ArrayList<>();
    for (Decoder in :
        negotiation.gather(new Encoder().text(appVersion).i64(lastSession).toBytes())) {
      String version = in.text();
      members.add(roster.member(members.size()).withVersion(version.isEmpty() ? null : version));
      lastSessions.add(in.i64());
    }
    lastSessions.remove(0L);
    return List.copyOf(members);
  }
}
