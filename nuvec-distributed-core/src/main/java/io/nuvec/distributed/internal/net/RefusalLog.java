package io.nuvec.distributed.internal.net;

import java.util.HashSet;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each reason for turning somebody away once, and only so many, whoever keeps dialling. */
final class RefusalLog {
  private static final Logger log = LoggerFactory.getLogger(RefusalLog.class);
  private static final int MOST = 100;

  private final Set<String> logged = new HashSet<>();

  synchronized void add(String refusal) {
    if (logged.size() < MOST && logged.add(refusal)) {
      log.warn("{}{}", refusal, logged.size() == MOST ? " Further refusals are not logged." : "");
    }
  }
}
