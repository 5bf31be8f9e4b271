package io.nuvec.sample;

import io.nuvec.distributed.Member;
import io.nuvec.distributed.spring.GroupFormedEvent;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Remembers who came and went in the last generations, for the page. */
@Component
class MemberLog {
  private static final int KEPT = 5;

  record Change(long generation, int size, List<String> joined, List<String> left) {}

  private volatile List<Change> newestFirst = List.of();

  List<Change> newestFirst() {
    return newestFirst;
  }

  @EventListener
  void onGroupFormed(GroupFormedEvent event) {
    Change change =
        new Change(
            event.getGeneration(),
            event.getGroup().size(),
            ids(event.getJoined()),
            ids(event.getLeft()));
    newestFirst = Stream.concat(Stream.of(change), newestFirst.stream()).limit(KEPT).toList();
  }

  static List<String> ids(List<Member> members) {
    return members.stream().map(Member::id).toList();
  }
}
