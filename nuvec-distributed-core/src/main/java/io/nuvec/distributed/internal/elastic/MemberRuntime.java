package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.config.ElasticLayout;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.OwnAddress;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.config.Secret;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.AdvertisedAddress;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.Primitives;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.rendezvous.Forming;
import io.nuvec.distributed.internal.rendezvous.Introductions;
import io.nuvec.distributed.internal.rendezvous.RingRendezvous;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a member keeps from one generation to the next: its port, its store and its protocol. */
record MemberRuntime(
    GroupSettings settings,
    Contact self,
    Identity identity,
    Acceptor listener,
    StoreClient store,
    Driver driver) {

  /** Takes a port, and starts looking for the group. */
  static MemberRuntime open(
      GroupSettings settings,
      ElasticLayout layout,
      String memberId,
      Driver.Observer observer,
      Consumer<Throwable> onError) {
    long id = Primitives.randomLong();
    AtomicReference<Secret> secret = new AtomicReference<>();
    Identity identity =
        Identity.ofElasticMember(
            settings, layout, termsOf(layout), id, () -> Stream.ofNullable(secret.get()).toList());
    Rules rules =
        new Rules(
            layout.minSize(),
            layout.maxSize(),
            layout.joinDelay().toMillis(),
            Math.max(1, settings.timeout().toMillis()));
    StoreClient store = new StoreClient(layout);
    Acceptor listener = null;
    try {
      HostPort leader = store.findLeader().orElse(null);
      Contact self;
      try (FormingWait waiting = new FormingWait(settings, /* side= */ false)) {
        AdvertisedAddress address =
            AdvertisedAddress.await(() -> chooseAddress(layout.ownAddress(), leader), waiting);
        listener = Acceptor.open(List.of(address.listen()), identity, waiting, bytes -> {});
        self = new Contact(id, memberId, address.advertised().orPort(listener.port()));
      }
      Driver driver = new Driver(self, identity, secret, rules, store, observer);
      listener.keepUngreeted(false);
      listener.passMembershipConnectionsTo(driver::accept);
      driver.start(onError);
      return new MemberRuntime(settings, self, identity, listener, store, driver);
    } catch (InterruptedException e) {
      store.close();
      Thread.currentThread().interrupt();
      throw new GroupClosedException("forming was interrupted", e);
    } catch (IOException e) {
      Sockets.closeQuietly(listener);
      store.close();
      throw FormingWait.cannotForm(e);
    } catch (RuntimeException | Error e) {
      Sockets.closeQuietly(listener);
      store.close();
      throw e;
    }
  }

  /**
   * Links with the other members of a generation, as {@link Forming#group} does.
   *
   * @param onWait gets the wait of this forming, so that it can call it off
   */
  Communicator link(
      Generation generation,
      Introductions introductions,
      CallStatistics statistics,
      Consumer<FormingWait> onWait) {
    if (generation.size() == 1) {
      Member only =
          Member.of(self.memberId(), self.address().toString()).withVersion(settings.appVersion());
      return Communicator.alone(generation.number(), only, generation.names(), statistics);
    }
    RingLayout ring =
        new RingLayout(
            generation.members().indexOf(self),
            generation.members().stream().map(member -> List.of(member.address())).toList());
    return Forming.group(
        settings,
        waiting -> {
          onWait.accept(waiting);
          return RingRendezvous.ofFoundRanks(
              settings,
              ring,
              generation.names(),
              identity.proving(driver.secret()).asRank(ring.rank()),
              listener,
              generation.session());
        },
        generation.number() - 1,
        introductions,
        statistics);
  }

  /**
   * Closes the port before the generation, so that whoever hears of the end finds this process
   * gone.
   *
   * @param endGeneration says goodbye, or fails to
   */
  void close(boolean orderly, Runnable endGeneration) {
    if (orderly) {
      driver.announceClosing();
    }
    listener.close();
    driver.stop(orderly);
    endGeneration.run();
    driver.awaitStopped();
    store.close();
  }

  private static Map<String, String> termsOf(ElasticLayout layout) {
    return new TreeMap<>(
        Map.of(
            "nuvec.distributed.elastic.min-size", Integer.toString(layout.minSize()),
            "nuvec.distributed.elastic.max-size", Integer.toString(layout.maxSize())));
  }

  /** The leader in the record may be long gone, and its name with it. */
  private static AdvertisedAddress chooseAddress(OwnAddress own, @Nullable HostPort leader)
      throws IOException {
    try {
      return AdvertisedAddress.choose(own, leader);
    } catch (IOException e) {
      return AdvertisedAddress.choose(own, null);
    }
  }
}
