package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.lifecycle.Generations;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.sample.Searches.Search;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.interactions.Actions;

/** Rank 0's page in headless Chromium, from before the group forms until a lost rank is back. */
class PageIT {
  private static final String MARKUP = "<b id=injected>v2</b>";
  private static final int DESKTOP = 1160;

  @AutoClose private final Ring ring = new Ring(3);

  private Browser browser;

  @Test
  @Timeout(300)
  void followsTheGroupThroughItsLife(@TempDir Path profile) throws Exception {
    Prerequisites.requireCi("Chromium and its driver");
    ring.start(0, "--nuvec.distributed.startup=background");
    try (Browser opened = Browser.at("about:blank", profile)) {
      browser = opened;
      Ring.awaitStatus(ring.app(0), 503);
      checkFailedRequestsAreRepeated();
      checkBeforeTheFirstForming();
      checkAnswersFollowTheTraining();
      checkHealthy();
      checkFocusIsVisible();
      checkPanelsWaitFor(1, 3, "#neighbours");
      checkPanelsWaitFor(0, 4, "#prediction, #neighbours");
      checkRankDown();
      checkTextFromAPeer();
      checkTheAnswerComesWithTheRank();
    }
  }

  private void checkFailedRequestsAreRepeated() {
    browser.block("/digits", "/status");
    browser.driver().get(ring.app(0).url("/"));

    browser.awaitText("#digits .error", "The digits did not load. This page's rank does not");
    browser.awaitText("#cause", "This page's rank does not answer.");
    assertThat(browser.texts("body").get(0)).doesNotContain("fetch");

    browser.block();
    await().until(() -> browser.texts("#digits button").size() == 48);
  }

  private void checkBeforeTheFirstForming() throws IOException {
    browser.awaitText("#state", "DOWN");
    assertThat(browser.texts("#ring .health")).containsExactly("UP", "UNKNOWN", "UNKNOWN");
    clickDigit(1);
    browser.awaitText("#prediction", "at step 0");
    browser.awaitText("#neighbours .error", "will ask again");
    checkLayout("page-unformed");
  }

  private void checkAnswersFollowTheTraining() throws InterruptedException {
    ring.start(1);
    ring.start(2);
    ring.awaitTrained();

    browser.awaitText("#prediction", "at step 300");
    awaitAnswers(1);
  }

  private void checkHealthy() throws IOException {
    browser.awaitText("#state", "UP");
    assertThat(browser.texts("#ring .health")).containsExactly("UP", "UP", "UP");
    browser.awaitText("#training-facts", "342 of 359");
    assertThat(browser.each("polyline", "node.points.numberOfItems")).containsExactly("300");

    clickDigit(9);
    awaitAnswers(9);
    Search search = Searches.ALL.get(9);
    for (int i = 0; i < search.nearest().size(); i++) {
      int row = search.nearest().get(i).row();
      int placeInTraining = row - row / 5;
      assertThat(browser.texts("#neighbours b").get(i)).isEqualTo("rank " + placeInTraining % 3);
    }
    checkLayout("page-healthy");
  }

  /** The outline must lie outside the dark picture, in a colour of its own. */
  private void checkFocusIsVisible() throws IOException {
    new Actions(browser.driver()).sendKeys(Keys.TAB).perform();

    String focused = "#digits :focus";
    assertThat(browser.each(focused, "getComputedStyle(node).outline"))
        .containsExactly("rgb(184, 92, 0) solid 3px");
    assertThat(browser.each(focused, "getComputedStyle(node).outlineOffset"))
        .containsExactly("2px");
    browser.screenshot("page-focus.png");
  }

  private void checkPanelsWaitFor(int frozenRank, int digit, String panels) throws Exception {
    ring.process(frozenRank).signal("STOP");
    clickDigit(digit);

    assertThat(browser.texts(panels)).isNotEmpty().allMatch(text -> text.startsWith("Waiting"));
    await().until(() -> browser.each(".waiting", "getComputedStyle(node).opacity").contains("1"));
    browser.screenshot("page-waiting-for-" + frozenRank + ".png");
    ring.process(frozenRank).signal("CONT");
    awaitAnswers(digit);
  }

  private void checkRankDown() throws IOException {
    ring.kill(2);

    browser.awaitText("#state", "DOWN");
    browser.awaitText("#cause", "rank 2");
    assertThat(browser.texts("#ring .health")).containsExactly("UP", "UNKNOWN", "FAILED");
    String red = browser.each("#state", "getComputedStyle(node).backgroundColor").get(0);
    assertThat(browser.each("#ring g circle", "getComputedStyle(node).stroke"))
        .containsOnlyOnce(red)
        .endsWith(red);
    clickDigit(2);
    browser.awaitText("#neighbours .error", "rank 2");
    browser.awaitText("#prediction strong", "" + Searches.ALL.get(2).label());
    checkLayout("page-rank-down");
  }

  /** A rank with another group-id is turned away, by an error that quotes it. */
  private void checkTextFromAPeer() {
    GroupConfig config =
        GroupConfig.builder()
            .rank(2)
            .ringHosts(String.join(",", ring.addresses()))
            .groupId(MARKUP)
            .build();
    Generations generations = new Generations(config);
    try (Group misfit = generations.handle()) {
      generations.start(false, true);
      browser.awaitText("#cause", MARKUP);
      assertThat(browser.driver().findElements(By.id("injected"))).isEmpty();
    }
  }

  private void checkTheAnswerComesWithTheRank() {
    ring.start(2);

    awaitAnswers(2);
    browser.awaitText("#state", "UP");
    assertThat(browser.texts(".error")).isEmpty();
  }

  private void checkLayout(String screenshot) throws IOException {
    for (int width : List.of(320, 360, DESKTOP)) {
      browser.resize(width);
      await()
          .untilAsserted(
              () -> {
                assertThat(measures("body *", "right")).allMatch(right -> right <= width);
                assertThat(measures(".bars svg", "width")).hasSize(10).allMatch(bar -> bar >= 18);
                assertThat(measures("svg text:not(:empty)", "height"))
                    .allMatch(line -> line == 0 || line >= 11);
              });
      browser.screenshot(screenshot + "-" + width + ".png");
    }
  }

  private List<Double> measures(String selector, String side) {
    return browser.each(selector, "node.getBoundingClientRect()." + side).stream()
        .map(Double::valueOf)
        .toList();
  }

  private void awaitAnswers(int digit) {
    Search search = Searches.ALL.get(digit);
    browser.awaitText(
        "#neighbours figure:first-child", "distance " + search.nearest().get(0).distance());
    browser.awaitText("#prediction strong", "" + search.label());
  }

  private void clickDigit(int index) {
    browser.driver().findElements(By.cssSelector("#digits button")).get(index).click();
  }
}
