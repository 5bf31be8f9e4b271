package io.nuvec.distributed.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.Group;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** What all members must have in common: the seed, and each part's name, type and count. */
final class Layout {
  private static final String SEPARATOR = "\0";

  /** Subjects, such as "the seed", alternate with what they are. */
  private final String text;

  private final long digest;

  Layout(Copy copy) {
    StringJoiner facts = new StringJoiner(SEPARATOR).add("the seed").add(Long.toString(copy.seed));
    copy.parts.forEach(part -> facts.add("part '" + part.name() + "'").add(part.shape()));
    text = facts.toString();
    digest = Digest.of(text);
  }

  long digest() {
    return digest;
  }

  /** Says how one rank's layout differs from another's. It is a collective. */
  String difference(Group group, int rank, int other) {
    List<byte[]> all = group.allGatherBytes(text.getBytes(UTF_8));
    Map<String, String> one = parse(all.get(rank));
    Map<String, String> another = parse(all.get(other));
    String subject =
        Stream.concat(one.keySet().stream(), another.keySet().stream())
            .filter(each -> !Objects.equals(one.get(each), another.get(each)))
            .findFirst()
            .orElseThrow();
    return "%s is %s on %s, but %s on %s. Build the same state on every member."
        .formatted(
            subject,
            one.getOrDefault(subject, "missing"),
            Peers.name(group, rank),
            another.getOrDefault(subject, "missing"),
            Peers.name(group, other));
  }

  private static Map<String, String> parse(byte[] text) {
    String[] fields = new String(text, UTF_8).split(SEPARATOR, -1);
    Map<String, String> facts = new LinkedHashMap<>();
    for (int i = 0; i + 1 < fields.length; i += 2) {
      facts.put(fields[i], fields[i + 1]);
    }
    return facts;
  }
}
