package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.internal.engine.Call;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;

/** The last calls that the application made on a root's child communicators, which come and go. */
final class ChildCalls {
  private static final int KEPT = 64;

  private final Deque<Entry> entries = new ArrayDeque<>();

  synchronized void add(String caller, List<Call> calls) {
    calls.forEach(call -> entries.add(new Entry(caller, call)));
    while (entries.size() > KEPT) {
      entries.remove();
    }
  }

  synchronized Stream<String> lines() {
    return List.copyOf(entries).stream().map(entry -> entry.caller() + ": " + entry.call());
  }

  private record Entry(String caller, Call call) {}
}
