package io.nuvec.distributed.spring.template.internal;

/** What the parts of the protocol share for as long as the links of the rounds last. */
record RoundContext(TemplateGeneration generation, ListenerHost host, Links links, Outbox outbox) {
  int rank() {
    return links.group().rank();
  }

  String nameOf(int rank) {
    return generation.group.nameOf(rank);
  }

  int size() {
    return links.group().size();
  }
}
