package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.internal.group.Communicator;

/** What the parts of wire version 2's protocol share while one set of its links lasts. */
record Session(TemplateGeneration generation, ListenerHost host, Communicator side, Outbox outbox) {
  Communicator group() {
    return generation.group();
  }

  RequestQueue queue() {
    return generation.queue();
  }
}
