package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.sample.Searches.Search;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;

/** The page in headless Chromium. */
class PageIT {
  private static final String MARKUP = "<b id=injected>v2</b>";

  @AutoClose private final Ring ring = new Ring(3);

  private Browser browser;

  @Test
  void showsTheRingTheLossAndADigitsNeighboursThenARankDown(@TempDir Path profile)
      throws Exception {
    Prerequisites.requireCi("Chromium and its driver");
    ring.startAll();
    ring.awaitTrained();
    try (Browser opened = Browser.at(ring.app(0).url("/"), profile)) {
      browser = opened;
      checkHealthy();
      checkRankDown();
      checkTextFromAPeer();
    }
  }

  private void checkHealthy() throws IOException {
    browser.awaitText("#state", "UP");
    assertThat(browser.texts("#ring .health")).containsExactly("UP", "UP", "UP");
    browser.awaitText("#training-facts", "342 of 359");
    assertThat(
            browser
                .driver()
                .executeScript("return document.querySelector('polyline').points.numberOfItems"))
        .isEqualTo(300L);

    Search search = Searches.ALL.get(9);
    clickDigit(9);
    browser.awaitText(
        "#neighbours figure:first-child", "distance " + search.nearest().get(0).distance());
    browser.awaitText("#prediction strong", "" + search.label());
    for (int i = 0; i < search.nearest().size(); i++) {
      int row = search.nearest().get(i).row();
      int placeInTraining = row - row / 5;
      assertThat(browser.texts("#neighbours b").get(i)).isEqualTo("rank " + placeInTraining % 3);
    }
    browser.screenshot("page-healthy.png");
  }

  private void checkRankDown() throws IOException {
    ring.kill(1);

    browser.awaitText("#state", "DOWN");
    browser.awaitText("#rank-1", "FAILED");
    browser.awaitText("#cause", "rank 1");
    clickDigit(2);
    browser.awaitText("#neighbours .error", "rank 1");
    browser.awaitText("#prediction strong", "" + Searches.ALL.get(2).label());
    browser.screenshot("page-rank-down.png");
  }

  /** A rank with another group-id is turned away, by an error that quotes it. */
  private void checkTextFromAPeer() {
    ring.start(
        1, "--nuvec.distributed.startup=background", "--nuvec.distributed.group-id=" + MARKUP);

    browser.awaitText("#cause", MARKUP);
    assertThat(browser.driver().findElements(By.id("injected"))).isEmpty();
  }

  private void clickDigit(int index) {
    await().until(() -> browser.texts("#digits button").size() > index);
    browser.driver().findElements(By.cssSelector("#digits button")).get(index).click();
  }
}
