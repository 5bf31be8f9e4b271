package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.spring.template.internal.Event.Posted;
import java.net.ProtocolException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Carries this member's {@link Bulletin}s in the greeting and in the rounds. */
record Bulletins(List<Bulletin> all) {
  /** From now on, a change wakes these links. */
  Map<String, byte[]> greet(Communicator group, Links links) {
    Map<String, byte[]> byTopic = new HashMap<>();
    for (Bulletin bulletin : all) {
      bulletin.onChange(links::wake);
      bulletin.takeChange();
      byTopic.put(bulletin.topic, bulletin.greeting(group));
    }
    return byTopic;
  }

  void greeted(Communicator group, List<Greeting> ranks) throws ProtocolException {
    for (Bulletin bulletin : all) {
      Map<Integer, byte[]> byRank = new TreeMap<>();
      for (int rank = 0; rank < ranks.size(); rank++) {
        byte[] said = ranks.get(rank).bulletins().get(bulletin.topic);
        if (said != null) {
          byRank.put(rank, said);
        }
      }
      bulletin.greeted(group, Greeting.greatestId(ranks), byRank);
    }
  }

  void addNews(List<Event> own) {
    for (Bulletin bulletin : all) {
      if (bulletin.takeChange()) {
        own.add(new Posted(bulletin.topic, bulletin.news()));
      }
    }
  }

  void hear(List<List<Event>> round) throws ProtocolException {
    for (Bulletin bulletin : all) {
      Map<Integer, byte[]> byRank = new TreeMap<>();
      for (int rank = 0; rank < round.size(); rank++) {
        for (Event event : round.get(rank)) {
          if (event instanceof Posted posted && posted.topic().equals(bulletin.topic)) {
            byRank.put(rank, posted.news());
          }
        }
      }
      if (!byRank.isEmpty()) {
        bulletin.heard(byRank);
      }
    }
  }
}
