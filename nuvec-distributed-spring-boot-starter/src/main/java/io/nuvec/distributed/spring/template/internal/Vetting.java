package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import io.nuvec.distributed.spring.template.IncompatibleMemberException;
import java.net.ProtocolException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Refuses an invocation before it starts on any rank, if one of them could not run it as it was
 * meant. Where the members' listeners may differ, as during a deployment, each tries to read the
 * request, and they gather their objections. Otherwise the caller's own trial speaks for all.
 */
final class Vetting {
  private final Communicator group;
  private final Listeners own;
  private final MessageGather gather;
  private final Set<String> sameOnAll = new HashSet<>();
  private final Set<String> readByAny = new HashSet<>();

  Vetting(Communicator group, Listeners own, List<Greeting> ranks, MessageGather gather) {
    this.group = group;
    this.own = own;
    this.gather = gather;
    boolean oneVersion = group.members().stream().map(Member::version).distinct().count() == 1;
    Catalog.byName(ranks)
        .forEach(
            (name, copies) -> {
              Set<Long> shapes =
                  copies.stream().map(Catalog.Entry::shape).collect(Collectors.toSet());
              if (oneVersion && copies.size() == ranks.size() && shapes.size() == 1) {
                sameOnAll.add(name);
              }
              if (!shapes.equals(Set.of(Shapes.NONE))) {
                readByAny.add(name);
              }
            });
  }

  /** A collective. Gives the error of each chosen invocation that must not start, by its index. */
  Map<Integer, IncompatibleMemberException> refusals(List<Invocation> chosen)
      throws ProtocolException {
    if (chosen.stream().noneMatch(this::isInDoubt)) {
      return Map.of();
    }
    Encoder objections = new Encoder();
    chosen.forEach(invocation -> objections.text(objection(invocation)));
    List<byte[]> all = gather.exchange(objections.toBytes());
    Map<Integer, IncompatibleMemberException> refusals = new HashMap<>();
    for (int rank = 0; rank < all.size(); rank++) {
      Decoder in = new Decoder(all.get(rank));
      for (int i = 0; i < chosen.size(); i++) {
        String objection = in.text();
        if (!objection.isEmpty() && !refusals.containsKey(i)) {
          refusals.put(i, refusal(chosen.get(i).listener(), rank, objection));
        }
      }
    }
    return refusals;
  }

  private boolean isInDoubt(Invocation invocation) {
    return invocation.content().misfits() || !sameOnAll.contains(invocation.listener());
  }

  private String objection(Invocation invocation) {
    String name = invocation.listener();
    return isInDoubt(invocation)
        ? own.objection(name, invocation.content().payload(), readByAny.contains(name))
        : "";
  }

  private IncompatibleMemberException refusal(String listener, int rank, String objection) {
    String version =
        group.members().get(rank).version().map(one -> ", of version " + one + ",").orElse("");
    return new IncompatibleMemberException(
        rank,
        "the invocation of '%s' was refused, and ran nowhere: %s%s %s. During a deployment, try again once all members run the new version."
            .formatted(listener, group.nameOf(rank), version, objection));
  }
}
