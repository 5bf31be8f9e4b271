package io.nuvec.distributed.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.support.TestBed;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** What the store or one host can do to an elastic group. Each ends in one group with its state. */
final class ElasticMishap {
  static final Duration TIMEOUT = Duration.ofSeconds(5);

  private final ElasticScene scene;
  private final ElasticCluster cluster;
  private final FallibleStore store;

  /** Counts from 0, and chooses the victim where any rank can be one. */
  private final int run;

  ElasticMishap(ElasticScene scene, int run) {
    this.scene = scene;
    this.run = run;
    cluster = scene.cluster();
    store = scene.store();
  }

  void allPauseWhileANewcomerStarts() throws Exception {
    List<String> members = scene.form(2);
    for (String id : members) {
      cluster.signal(id, "STOP");
    }
    String newcomer = cluster.start();
    cluster.awaitChangeTo(List.of(newcomer));
    for (String id : members) {
      cluster.signal(id, "CONT");
    }

    assertThat(scene.awaitOneGroup()).endsWith(newcomer);
  }

  void allAreCutOffWhileANewcomerStarts() throws Exception {
    List<String> members = scene.form(2);
    String newcomer = cluster.startWithoutStore(1).get(0);
    cluster.order(members, "lose-store");
    TestBed.Filter cut = cluster.cutOff(newcomer);
    cluster.order(newcomer, "regain-store");
    cluster.awaitChangeTo(List.of(newcomer));
    cut.remove();
    cluster.order(members, "regain-store");

    assertThat(scene.awaitOneGroup().get(0)).isIn(members);
    // A member that reconnects later is behind by then, as the newcomer has worked with the other.
    assertThat(
            cluster.events(newcomer, "WORKING").stream()
                .map(event -> event.text())
                .filter(roster -> !roster.equals(newcomer)))
        .first(STRING)
        .endsWith("," + newcomer);
  }

  void oneExitsAndOnePausesAsTwoAreAdmitted() throws Exception {
    List<String> members = scene.form(2);
    List<String> newcomers = cluster.startWithoutStore(2);
    // Rank 0 never hears that its write was stored, so the newcomers cannot link before the fault.
    cluster.order(members, "lose-store-after-writing \"" + newcomers.get(0) + "\"");
    cluster.order(newcomers, "regain-store");
    cluster.awaitThat(
        "the record admits the newcomers",
        () -> store.roster().orElseThrow().generation() > cluster.generation());
    String paused = members.get(1);
    cluster.order(paused, "regain-store");
    cluster.signal(paused, "STOP");
    cluster.kill(members.get(0));
    Thread.sleep(4000);
    cluster.signal(paused, "CONT");

    assertThat(scene.awaitOneGroup()).startsWith(paused);
    for (String id : newcomers) {
      assertThat(cluster.events(id, "WORKING")).allMatch(event -> event.text().startsWith(paused));
    }
  }

  void theStoreReturnsEmptyToANewcomerFirst() throws Exception {
    List<String> members = scene.form(2);
    String newcomer = cluster.startWithoutStore(1).get(0);
    cluster.storeForgets();
    store.server().stop();
    Thread.sleep(12_000);
    cluster.order(members, "lose-store");
    store.server().resume();
    store.empty();
    cluster.order(newcomer, "regain-store");
    cluster.awaitWorking(List.of(newcomer), 1);
    cluster.order(members, "regain-store");

    assertThat(scene.awaitOneGroup()).containsExactly(members.get(0), members.get(1), newcomer);
  }

  void theStoreReturnsFromABackupAsANewcomerStarts() throws Exception {
    List<String> members = scene.form(2);
    RosterStore.Entry backup = store.backUp();
    String newcomer = cluster.startWithoutStore(1).get(0);
    cluster.kill(members.get(0));
    List<String> survivor = members.subList(1, 2);
    cluster.awaitChangeTo(survivor);
    scene.noteProgress(survivor);
    cluster.storeForgets();
    cluster.order(survivor, "lose-store");
    store.restore(backup);
    TestBed.Filter cut = cluster.cutOff(newcomer);
    cluster.order(newcomer, "regain-store");
    cluster.awaitWorking(List.of(newcomer), 1);
    cut.remove();
    cluster.order(survivor, "regain-store");

    assertThat(awaitMerge()).endsWith(newcomer);
  }

  void theStoreLosesAWriteInASplit() throws Exception {
    List<String> members = scene.form(3);
    scene.splitByLosingAWrite(members.get(run % 3)).remove();

    awaitMerge();
  }

  void aMemberDropsLargePackets() throws Exception {
    List<String> others = new ArrayList<>(scene.form(4));
    String victim = others.remove(run % 4);
    TestBed.Filter filter = scene.cuts().dropPacketsLargerThan(victim, 1000);
    long start = System.currentTimeMillis();
    cluster.awaitChangeTo(others);
    awaitInHealth(victim, "large packets");

    checkKeptOut(victim, others, start, filter);
  }

  void aNewcomerDropsLargePackets() throws Exception {
    List<String> members = scene.form(3);
    String victim = cluster.startWithoutStore(1).get(0);
    TestBed.Filter filter = scene.cuts().dropPacketsLargerThan(victim, 1000);
    long start = System.currentTimeMillis();
    cluster.order(victim, "regain-store");
    cluster.awaitThat("it is told why", () -> cluster.output(victim).contains("large packets"));

    checkKeptOut(victim, members, start, filter);
  }

  void rankZeroCannotBeDialledAndAnotherDies() throws Exception {
    scene.form(3);
    cluster.start();
    List<String> members = scene.awaitOneGroup();
    TestBed.Filter filter = scene.cuts().dropNewConnections(members.get(0));
    List<String> healthy = new ArrayList<>(members.subList(1, 4));
    cluster.kill(healthy.remove(run % 3));

    cluster.awaitChangeTo(healthy);
    scene.noteProgress(healthy);
    filter.remove();
    assertThat(scene.awaitOneGroup()).endsWith(members.get(0));
  }

  void theStoreIsReadOnly() throws Exception {
    List<String> members = scene.form(2);
    String leader = members.get(0);
    String cause = store.readOnlyCause();
    int logged = cluster.output(leader).length();
    if (run % 2 == 0) {
      store.setReadOnly(true);
    } else {
      store.becomeStandby();
    }
    awaitInHealth(leader, cause);
    String newcomer = cluster.start(Map.of(Setting.FORM_TIMEOUT, "5s"));
    assertThat(cluster.await(newcomer, "REFUSED").text()).containsPattern(cause);
    cluster.kill(newcomer, members.get(1));
    awaitInHealth(leader, "^DOWN.*(" + cause + ")");
    Thread.sleep(TIMEOUT.toMillis());

    List<String> log =
        cluster.output(leader).substring(logged).lines().filter(it -> !it.startsWith("@")).toList();
    assertThat(log).noneMatch(line -> line.contains("works again"));
    assertThat(log).filteredOn(line -> line.contains("No member can join")).hasSize(1);
    store.setReadOnly(false);
    scene.awaitOneGroup();
  }

  void readsLagBehindWrites() throws Exception {
    List<String> survivors = new ArrayList<>(scene.form(3));
    cluster.order(survivors, "lag-store");
    long version = store.backUp().version();
    cluster.awaitThat("the reads are behind", () -> store.backUp().version() > version);
    cluster.kill(survivors.remove(run % 3));

    for (String id : survivors) {
      // A member that knows the version from its own write needs no read.
      awaitInHealth(
          id, "\\blags?\\b|^UP.*members=" + String.join(", ?", survivors) + "(?!, ?m\\d)");
    }
    cluster.order(survivors, "regain-store");
    assertThat(scene.awaitOneGroup()).isEqualTo(survivors);
  }

  void theOnlyMemberDiesOnASlowStore() throws Exception {
    String only = scene.form(1).get(0);
    List<String> newcomers = cluster.startWithoutStore(2);
    cluster.kill(only);
    cluster.order(newcomers, "slow-store 3000");

    cluster.awaitChangeTo(newcomers);
    // The state died with its only holder.
    scene.form(2);
  }

  /** For two groups that have just begun to reach the store and each other. */
  private List<String> awaitMerge() throws Exception {
    long start = System.currentTimeMillis();
    List<String> all = cluster.living();
    long highest =
        all.stream()
            .flatMap(id -> cluster.events(id, "WORKING").stream())
            .filter(event -> ElasticCluster.rosterOf(List.of(event)).size() < all.size())
            .mapToLong(Event::generation)
            .max()
            .orElseThrow();
    List<Event> merged = cluster.awaitWorking(all, 1);
    assertThat(cluster.generation()).isGreaterThan(highest);
    long end = merged.stream().mapToLong(Event::millis).max().orElseThrow();
    scene.checkTime(end - start, TIMEOUT.plusSeconds(3));
    return scene.awaitOneGroup();
  }

  private void checkKeptOut(String victim, List<String> others, long start, TestBed.Filter filter)
      throws Exception {
    Thread.sleep(2 * TIMEOUT.toMillis());
    cluster.awaitWorking(others, cluster.generation());
    scene.noteProgress(others);
    long longestPause =
        others.stream()
            .flatMap(id -> cluster.events(id, "PAUSED").stream())
            .filter(pause -> pause.millis() > start)
            .mapToLong(pause -> Long.parseLong(pause.text()))
            .max()
            .orElse(0);
    scene.checkTime(longestPause, TIMEOUT.multipliedBy(2).plusSeconds(3));
    assertThat(cluster.workingEvent(victim)).isNull();

    filter.remove();
    assertThat(scene.awaitOneGroup()).endsWith(victim);
  }

  private void awaitInHealth(String id, String pattern) {
    Pattern wanted = Pattern.compile(pattern);
    cluster.awaitThat(
        id + "'s health shows " + pattern,
        () -> wanted.matcher(cluster.ask(id, "health").text()).find());
  }
}
