package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Prerequisites;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Follows what {@code run --elastic} prints, and watches the page meanwhile. */
class ElasticPageIT {
  private static final String MARKUP = "<b id=injected>";

  private final Map<String, String> environment = new HashMap<>();

  @Test
  @Timeout(400)
  void showsAMemberJoinOneLeaveAndOneGetLost(@TempDir Path folder) throws Exception {
    Prerequisites.requireCi("Chromium and its driver");
    int port = Ring.freePortsInARow(4);
    environment.put("HTTP_PORT", "" + port);
    environment.put("TMPDIR", folder.toString());
    environment.put("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
    try (Child run = Child.start(List.of("./run", "--elastic"), environment)) {
      String add = printed(run, "Add app-3:").replace("=app-3", "='" + MARKUP + "'");
      String leave = printed(run, "Let app-1 leave:");
      String lose = printed(run, "Lose app-2:");
      try (Browser browser = Browser.at(new App(port).url("/"), folder.resolve("profile"))) {
        awaitRanksUp(browser, 3);
        try (Child newcomer = shell(add)) {
          browser.awaitText("#changes li:first-child", "size 4" + MARKUP + " joined");
          awaitRanksUp(browser, 4);
          assertThat(browser.texts("#injected")).isEmpty();
          browser.screenshot("page-elastic-joined.png");

          shell(leave).awaitExit(App.PATIENCE);
          browser.awaitText("#changes li:first-child", "size 3app-1 left");
          shell(lose).awaitExit(App.PATIENCE);
          browser.awaitText("#changes li:first-child", "size 2app-2 left");
          awaitRanksUp(browser, 2);
          assertThat(browser.texts("#ring .member"))
              .contains("app-0")
              .doesNotContain("app-1", "app-2");
          browser.awaitText("#training-facts", "342 of 359");
          browser.screenshot("page-elastic-left.png");
        }
      }
    }
  }

  private static String printed(Child run, String label) throws InterruptedException {
    return run.awaitLine(label, App.PATIENCE).substring(label.length()).strip();
  }

  private Child shell(String command) {
    return Child.start(List.of("bash", "-c", command), environment);
  }

  private static void awaitRanksUp(Browser browser, int size) {
    await()
        .atMost(App.PATIENCE)
        .untilAsserted(
            () -> assertThat(browser.texts("#ring .health")).hasSize(size).containsOnly("UP"));
  }
}
