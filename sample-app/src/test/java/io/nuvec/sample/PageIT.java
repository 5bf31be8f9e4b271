package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.security.auth.module.UnixSystem;
import io.nuvec.distributed.internal.config.FreePorts;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.sample.Searches.Search;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** The page in headless Chromium. It leaves screenshots in target. */
class PageIT {
  private static final String MARKUP = "<b id=injected>v2</b>";

  @AutoClose private final Ring ring = new Ring(3);

  private ChromeDriver browser;

  @Test
  void showsTheRingTheLossAndADigitsNeighboursThenARankDown(@TempDir Path profile)
      throws Exception {
    Prerequisites.requireCi("Chromium and its driver");
    ring.startAll();
    ring.awaitTrained();
    browser = openBrowser(profile);
    try {
      browser.get(ring.app(0).url("/"));
      checkHealthy();
      checkRankDown();
      checkTextFromAPeer();
    } finally {
      browser.quit();
    }
  }

  private void checkHealthy() throws IOException {
    awaitText("#state", "UP");
    assertThat(texts("#ring .health")).containsExactly("UP", "UP", "UP");
    awaitText("#training-facts", "342 of 359");
    assertThat(
            browser.executeScript("return document.querySelector('polyline').points.numberOfItems"))
        .isEqualTo(300L);

    Search search = Searches.ALL.get(9);
    clickDigit(9);
    awaitText("#neighbours figure:first-child", "distance " + search.nearest().get(0).distance());
    awaitText("#prediction strong", "" + search.label());
    for (int i = 0; i < search.nearest().size(); i++) {
      int row = search.nearest().get(i).row();
      int placeInTraining = row - row / 5;
      assertThat(texts("#neighbours b").get(i)).isEqualTo("rank " + placeInTraining % 3);
    }
    screenshot("page-healthy.png");
  }

  private void checkRankDown() throws IOException {
    ring.kill(1);

    awaitText("#state", "DOWN");
    awaitText("#rank-1", "FAILED");
    awaitText("#cause", "rank 1");
    clickDigit(2);
    awaitText("#neighbours .error", "rank 1");
    awaitText("#prediction strong", "" + Searches.ALL.get(2).label());
    screenshot("page-rank-down.png");
  }

  /** A rank with another group-id is turned away, by an error that quotes it. */
  private void checkTextFromAPeer() {
    ring.start(
        1, "--nuvec.distributed.startup=background", "--nuvec.distributed.group-id=" + MARKUP);

    awaitText("#cause", MARKUP);
    assertThat(browser.findElements(By.id("injected"))).isEmpty();
  }

  private void clickDigit(int index) {
    await().until(() -> texts("#digits button").size() > index);
    browser.findElements(By.cssSelector("#digits button")).get(index).click();
  }

  /** Read in one step, since the page redraws twice a second. */
  private List<String> texts(String selector) {
    Object texts =
        browser.executeScript(
            "return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)",
            selector);
    return ((List<?>) texts).stream().map(String::valueOf).toList();
  }

  private void awaitText(String selector, String text) {
    await()
        .atMost(App.PATIENCE)
        .untilAsserted(() -> assertThat(String.join("\n", texts(selector))).contains(text));
  }

  private void screenshot(String name) throws IOException {
    Files.write(Path.of("target", name), browser.getScreenshotAs(OutputType.BYTES));
  }

  /** With both programs named, Selenium downloads nothing; with these flags, nor does Chromium. */
  private static ChromeDriver openBrowser(Path profile) {
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(onPath("chromium"))
            .addArguments(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--user-data-dir=" + profile,
                "--hide-scrollbars",
                "--window-size=1160,1000");
    if (new UnixSystem().getUid() == 0) {
      options.addArguments("--no-sandbox");
    }
    ChromeDriverService driver =
        new ChromeDriverService.Builder()
            .usingDriverExecutable(onPath("chromedriver"))
            .usingPort(FreePorts.next())
            .build();
    return new ChromeDriver(driver, options);
  }

  private static File onPath(String program) {
    return Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
        .map(directory -> new File(directory, program))
        .filter(File::canExecute)
        .findFirst()
        .orElseThrow(() -> new AssertionError(program + " is not on the PATH"));
  }
}
