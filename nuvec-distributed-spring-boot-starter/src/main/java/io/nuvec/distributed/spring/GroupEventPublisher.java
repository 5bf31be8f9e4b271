package io.nuvec.distributed.spring;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.Member;
import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;

/** Turns the group's changes into application events, off the threads that notice them. */
final class GroupEventPublisher {
  private static final Logger log = LoggerFactory.getLogger(GroupEventPublisher.class);

  private final ApplicationEventPublisher context;
  private final ThreadPoolExecutor thread;
  private long generation;
  private List<Member> members = List.of();

  GroupEventPublisher(ApplicationEventPublisher context, ThreadFactory threads) {
    this.context = context;
    thread =
        new ThreadPoolExecutor(0, 1, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), threads);
  }

  void formed(Group group) {
    generation = group.generation();
    publish(new GroupFormedEvent(context, group, members));
    members = group.members();
  }

  void failed(DistributedException cause) {
    publish(new GroupFailedEvent(context, generation, cause));
  }

  void closed() {
    publish(new GroupClosedEvent(context, generation));
  }

  /** After the close, gives listeners a second before their beans are destroyed. */
  void drain() {
    thread.shutdown();
    try {
      thread.awaitTermination(1, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    thread.getQueue().clear();
  }

  private void publish(GroupEvent event) {
    thread.execute(
        () -> {
          try {
            context.publishEvent(event);
          } catch (DistributedException e) {
            // Expected of a resync that meets the next failure, whose own event follows.
            log.warn("A listener of {} ended: {}", event.getClass().getSimpleName(), e.toString());
          } catch (Throwable e) {
            // The application's own failure, which says nothing of the group.
            log.error("A listener of {} failed", event.getClass().getSimpleName(), e);
          }
        });
  }
}
