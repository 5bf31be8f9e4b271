package io.nuvec.distributed.spring;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.lifecycle.GroupObserver;
import io.nuvec.distributed.internal.lifecycle.SerialExecutor;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;

/** Turns the group's changes into application events, off the threads that notice them. */
final class GroupEventPublisher implements GroupObserver {
  private static final Logger log = LoggerFactory.getLogger(GroupEventPublisher.class);

  private final ApplicationEventPublisher context;
  private final SerialExecutor thread = new SerialExecutor("nuvec-events");
  private long generation;
  private List<Member> members = List.of();

  GroupEventPublisher(ApplicationEventPublisher context) {
    this.context = context;
  }

  @Override
  public void formed(Communicator group) {
    generation = group.generation();
    publish(new GroupFormedEvent(context, group.handle(), members));
    members = group.members();
  }

  @Override
  public void failed(Communicator group, DistributedException cause) {
    publish(new GroupFailedEvent(context, group.generation(), cause));
  }

  @Override
  public void closed() {
    publish(new GroupClosedEvent(context, generation));
  }

  /** After the close, gives listeners a second before their beans are destroyed. */
  void drain() {
    thread.awaitIdle(Duration.ofSeconds(1));
    thread.discardWaiting();
  }

  private void publish(GroupEvent event) {
    thread.execute(
        () -> {
          try {
            context.publishEvent(event);
          } catch (DistributedException e) {
            // Expected of a resync that meets the next failure, whose own event follows.
            log.warn("A listener of {} ended: {}", event.getClass().getSimpleName(), e.toString());
          } catch (RuntimeException | Error e) {
            log.error("A listener of {} failed", event.getClass().getSimpleName(), e);
          }
        });
  }
}
