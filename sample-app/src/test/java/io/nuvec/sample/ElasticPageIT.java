package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Follows what {@code run --elastic} prints, and watches the page meanwhile. */
class ElasticPageIT {
  private static final String MARKUP = "<b id=injected>";

  private final Map<String, String> environment = new HashMap<>();

  private Browser browser;

  @Test
  @Timeout(400)
  void showsMembersAndTheirShardsComeAndGo(@TempDir Path folder) throws Exception {
    Prerequisites.requireCi("Chromium and its driver");
    int port = Ring.freePortsInARow(4);
    Path temporary = Files.createDirectory(folder.resolve("tmp"));
    environment.put("HTTP_PORT", "" + port);
    environment.put("TMPDIR", temporary.toString());
    environment.put("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
    try (Child run = Child.start(List.of("./run", "--elastic"), environment);
        Browser opened = Browser.at("about:blank", folder.resolve("profile"))) {
      browser = opened;
      String add = printed(run, "Add app-3:").replace("=app-3", "='" + MARKUP + "'");
      String leave = printed(run, "Let app-1 leave:");
      String lose = printed(run, "Lose app-2:");
      browser.driver().get(new App(port).url("/"));
      awaitSettled(3);
      checkAChangeIsNotAFailure();

      browser.watch("#state, #ring .health, #shards tr:has(.loading) th");
      try (Child newcomer = shell(add + " --sample.load-millis=2000")) {
        checkJoin();
        App last = new App(port + 3);
        browser.driver().get(last.url("/"));
        checkLoss(lose);
        checkHandOver(run, leave, last);

        assertThat(run.process().waitFor(1, TimeUnit.SECONDS)).as("run has ended").isFalse();
        assertThat(temporary).isDirectoryRecursivelyContaining("glob:**/roster");
      }
      run.signal("TERM");
      run.awaitExit(App.PATIENCE);
      assertThat(temporary).isEmptyDirectory();
    }
  }

  /** A real change may fall between two of the page's looks, so here one is made to last. */
  private void checkAChangeIsNotAFailure() throws IOException {
    browser.overrideGroup(
        """
    {"changing": "a member joins", "peers": [
      {"rank": 1, "state": "LEFT", "transport": "shm"},
      {"rank": 2, "state": "LEFT", "transport": "shm"}]}
    """);
    browser.awaitTexts("#ring .health", "CHANGING", "CHANGING", "CHANGING");
    assertThat(browser.texts("#state, #cause")).containsExactly("CHANGING", "");
    browser.screenshot("page-elastic-changing.png");
    browser.overrideGroup("{}");
  }

  private void checkJoin() throws IOException {
    await().atMost(App.PATIENCE).until(() -> browser.seen().contains(MARKUP));
    browser.screenshot("page-elastic-loading.png");
    awaitSettled(4);
    assertThat(browser.texts("#shards tr:last-child .ready")).hasSize(6);
    assertThat(browser.texts("#changes span")).startsWith(MARKUP + " joined");
    assertThat(browser.texts("#injected")).isEmpty();
    assertThat(browser.seen()).contains("UP").isSubsetOf("UP", "CHANGING", MARKUP);
  }

  private void checkLoss(String kill) throws Exception {
    browser.awaitTexts("#changes span", MARKUP + " joined");

    shell(kill).awaitExit(App.PATIENCE);

    browser.awaitTexts("#changes span", "app-2 was lost", MARKUP + " joined");
    assertThat(browser.texts("#changes small").get(0)).contains("app-2");
    awaitSettled(3);
  }

  /**
   * Two leave with the only copies of some shards, so one at least stays until the newcomer has
   * those.
   */
  private void checkHandOver(Child run, String leave, App last) throws Exception {
    List<ProcessHandle> leavers =
        run.process()
            .children()
            .filter(child -> child.info().command().orElse("").endsWith("java"))
            .toList();
    assertThat(leavers).hasSize(2).anyMatch(leaver -> leave.equals("kill " + leaver.pid()));
    browser.watch("#shards tr:has(.leaving) th");
    leavers.forEach(ProcessHandle::destroy);

    await().atMost(App.PATIENCE).until(() -> !browser.seen().isEmpty());
    browser.screenshot("page-elastic-leaving.png");
    Searches.ALL.get(0).check(last.post("/search", Searches.ALL.get(0).json()));
    awaitSettled(1);
    assertThat(browser.seen()).isSubsetOf("app-0", "app-1");
    assertThat(browser.texts("#changes span"))
        .hasSize(4)
        .contains("app-0 left cleanly", "app-1 left cleanly");
    browser.awaitText("#training-facts", "342 of 359");
    browser.screenshot("page-elastic-left.png");
    await().atMost(App.PATIENCE).until(() -> leavers.stream().noneMatch(ProcessHandle::isAlive));
  }

  private static String printed(Child run, String label) throws InterruptedException {
    return run.awaitLine(label, App.PATIENCE).substring(label.length()).strip();
  }

  private Child shell(String command) {
    return Child.start(List.of("bash", "-c", command), environment);
  }

  /** That many members are up, and each shard has its two copies, or its one. */
  private void awaitSettled(int size) {
    browser.awaitTexts("#ring .health", Collections.nCopies(size, "UP").toArray(String[]::new));
    browser.awaitCount("#shards [scope=row]", size);
    browser.awaitText("#shard-facts", "all 12 are in place");
    browser.awaitCount("#shards .ready", 12 * Math.min(size, 2));
  }
}
