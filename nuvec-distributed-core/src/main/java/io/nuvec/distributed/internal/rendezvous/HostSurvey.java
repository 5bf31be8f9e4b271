package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.collective.Placement;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.link.SharedFile;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/**
 * Settles which members are on one host: those with the same address, and those that can share
 * memory. It asks whether they can and not whether they do, so that a full folder, which sends a
 * link back to TCP, does not change the bits of a sum.
 */
final class HostSurvey {
  private HostSurvey() {}

  static Placement take(SocketTransport transport, Negotiation negotiation) throws IOException {
    int size = transport.roster().addresses().size();

    String folder = transport.settings().sharedMemory() ? SharedFile.folderIdentity() : null;
    Decoder decision =
        negotiation.consult(
            new Encoder().text(Objects.requireNonNullElse(folder, "")).toBytes(),
            folders -> decide(transport, folders));
    List<Integer> labels = new ArrayList<>();
    while (labels.size() < size) {
      labels.add(decision.rank(size));
    }
    return Placement.of(labels);
  }

  /** Labels each member with the lowest one that it is joined to, directly or through others. */
  private static List<byte[]> decide(SocketTransport transport, List<Decoder> folders)
      throws ProtocolException {
    List<Integer> labels = new ArrayList<>();
    Map<String, Integer> firstAtAddress = new HashMap<>();
    Map<String, Integer> firstInFolder = new HashMap<>();
    for (int member = 0; member < folders.size(); member++) {
      labels.add(member);
      HostPort address = transport.addressOf(member, 0);
      if (!address.isPlaceholder()) {
        join(labels, member, firstAtAddress, address.host().toLowerCase(Locale.ROOT));
      }
      String folder = folders.get(member).text();
      if (!folder.isEmpty()) {
        join(labels, member, firstInFolder, folder);
      }
    }
    Encoder decision = new Encoder();
    labels.forEach(decision::u16);
    return Collections.nCopies(folders.size(), decision.toBytes());
  }

  private static void join(
      List<Integer> labels, int member, Map<String, Integer> firstWith, String mark) {
    int mine = labels.get(member);
    int theirs = labels.get(firstWith.computeIfAbsent(mark, unused -> member));
    Collections.replaceAll(labels, Math.max(mine, theirs), Math.min(mine, theirs));
  }
}
