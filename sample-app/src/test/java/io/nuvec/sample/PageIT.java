package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.lifecycle.Generations;
import io.nuvec.distributed.support.Prerequisites;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.interactions.Actions;
import tools.jackson.databind.JsonNode;

/** Rank 0's page in headless Chromium, from before the group forms until lost ranks are back. */
class PageIT {
  private static final String MARKUP = "<b id=injected>v2</b>";
  private static final String SLOW = "--sample.pause-millis=500";

  @AutoClose private final Ring ring = new Ring(3);

  private Browser browser;

  @Test
  @Timeout(300)
  void followsTheGroupThroughItsLife(@TempDir Path profile) throws Exception {
    Prerequisites.requireCi("Chromium and its driver");
    startThePagesRank();
    try (Browser opened = Browser.at("about:blank", profile)) {
      browser = opened;
      Ring.awaitStatus(ring.app(0), 503);
      checkFailedRequestsAreRepeated();
      checkBeforeTheFirstForming();
      checkAnswersFollowTheTraining();
      checkShards();
      checkFocusAndHoverAreNotSelection();
      checkPanelsWaitFor(1, 3, "#neighbours");
      checkPanelsWaitFor(0, 4, "#prediction, #neighbours");
      checkRankDown();
      checkTextFromAPeer();
      if (Prerequisites.isFullRun()) {
        checkTwoRanksDown();
        checkARestartWithdrawsThePrediction();
        ring.start(1);
      }
      checkTheAnswerComesWithTheRanks();
      checkTrained();
    }
  }

  /** Its searches, and its attempts to form the group, give up soon. */
  private void startThePagesRank() {
    ring.start(
        0,
        "--nuvec.distributed.startup=background",
        "--nuvec.distributed.template.timeout=3",
        "--nuvec.distributed.form-timeout=5");
  }

  private void checkFailedRequestsAreRepeated() {
    browser.block("/digits", "/actuator/nuvec");
    browser.driver().get(ring.app(0).url("/"));

    browser.awaitText("#digits .error", "The digits did not load. This page's member does not");
    browser.awaitText("#cause", "This page's member does not answer.");
    assertThat(browser.texts("body").get(0)).doesNotContain("fetch");

    browser.block();
    await().until(() -> browser.texts("#digits button").size() == 56);
  }

  private void checkBeforeTheFirstForming() throws IOException {
    browser.awaitText("#state", "DOWN");
    browser.awaitTexts("#ring .health", "UP", "MISSING", "MISSING");
    clickDigit(1);
    browser.awaitText("#prediction", "There is no model yet.");
    browser.awaitText("#neighbours .error", "will ask again");
    checkLayout("page-unformed");
  }

  /** Training lasts until the slow rank is killed. */
  private void checkAnswersFollowTheTraining() throws IOException {
    ring.start(1);
    ring.start(2, SLOW);

    browser.awaitText("#prediction", "at step");
    List<String> early = browser.texts("#prediction small");
    await().until(() -> !browser.texts("#prediction small").equals(early));
    assertThat(browser.texts("#training-facts").get(0))
        .matches("loss \\d\\.\\d{5} · step \\d+ of 300");
    awaitNeighbours(1);
    browser.awaitText("#group-facts", "waits for rank 2");
    browser.awaitTexts("#ring .late .name", "rank 2");
    browser.screenshot("page-training.png");
  }

  private void checkShards() throws Exception {
    browser.awaitText("#shard-facts", "all 12 are in place");
    browser.awaitTexts("#ring .health", "UP", "UP", "UP");
    assertThat(browser.texts("#shards [scope=row]")).containsExactly("rank 0", "rank 1", "rank 2");
    JsonNode members = ring.app(0).group().at("/shards/digitShards/members");
    for (int rank = 0; rank < 3; rank++) {
      assertThat(
              browser.each(
                  "#shards tr:nth-child(%d) .ready".formatted(rank + 2),
                  "node.parentNode.cellIndex - 1"))
          .hasSize(8)
          .isEqualTo(members.get(rank).get("ready").valueStream().map(JsonNode::asString).toList());
    }
  }

  private void checkTrained() throws IOException {
    browser.awaitText("#training-facts", "342 of 359");
    assertThat(browser.each("polyline", "node.points.numberOfItems")).containsExactly("300");

    clickDigit(9);
    awaitNeighbours(9);
    browser.awaitText("#prediction", "at step 300");
    browser.awaitTexts("#prediction strong", "" + Searches.ALL.get(9).label());
    assertThat(browser.texts("#neighbours b"))
        .isEqualTo(
            Searches.ALL.get(9).nearest().stream()
                .map(found -> "shard " + (found.row() - found.row() / 5) % 12)
                .toList());
    assertThat(browser.texts(".bars svg")).hasSize(10);
    checkLayout("page-healthy");
  }

  /** The outline must lie outside the dark picture, in a colour of its own. */
  private void checkFocusAndHoverAreNotSelection() throws IOException {
    new Actions(browser.driver()).sendKeys(Keys.TAB).moveToElement(digitButton(20)).perform();

    String focused = "#digits :focus";
    assertThat(browser.each(focused, "getComputedStyle(node).outline"))
        .containsExactly("rgb(184, 92, 0) solid 3px");
    assertThat(browser.each(focused, "getComputedStyle(node).outlineOffset"))
        .containsExactly("2px");
    String look =
        "[getComputedStyle(node).boxShadow != 'none', getComputedStyle(node).opacity].join()";
    assertThat(browser.each("#digits button:hover", look)).containsExactly("false,0.7");
    assertThat(browser.each("#digits [aria-pressed=true]", look)).containsExactly("true,1");
    browser.screenshot("page-focus.png");
  }

  private void checkPanelsWaitFor(int frozenRank, int digit, String panels) throws Exception {
    ring.process(frozenRank).signal("STOP");
    clickDigit(digit);

    assertThat(browser.texts(panels)).isNotEmpty().allMatch(text -> text.startsWith("Waiting"));
    await().until(() -> browser.each(".waiting", "getComputedStyle(node).opacity").contains("1"));
    browser.screenshot("page-waiting-for-" + frozenRank + ".png");
    ring.process(frozenRank).signal("CONT");
    awaitNeighbours(digit);
    browser.awaitText("#prediction", "at step");
  }

  private void checkRankDown() throws IOException {
    ring.kill(2);

    browser.awaitText("#state", "DOWN");
    browser.awaitText("#cause", "The group waits for rank 2.");
    browser.awaitTexts("#ring .health", "UP", "UNKNOWN", "MISSING");
    browser.awaitText("#changes li:first-child", "rank 2 was lost");
    assertThat(browser.texts("#shard-facts")).containsExactly("as last known");
    String red = browser.each("#state", "getComputedStyle(node).backgroundColor").get(0);
    assertThat(browser.each("#ring g circle", "getComputedStyle(node).stroke"))
        .containsOnlyOnce(red)
        .endsWith(red);
    clickDigit(2);
    browser.awaitText("#neighbours .error", "rank 2");
    browser.awaitText("#prediction", "at step");
    checkLayout("page-rank-down");

    browser.awaitText("#cause", "The last attempt to form it");
    assertThat(browser.texts("#cause").get(0))
        .startsWith("The group waits for rank 2.")
        .contains("Start rank 2")
        .doesNotContainPattern("(for|reach|Start) rank 1");
    assertThat(browser.texts("#ring .health")).containsExactly("UP", "UNKNOWN", "MISSING");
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

  private void checkTwoRanksDown() throws IOException {
    ring.kill(1);

    browser.awaitText("#cause", "The group waits for rank 1 and rank 2.");
    browser.awaitTexts("#ring .health", "UP", "MISSING", "MISSING");
    browser.screenshot("page-two-down.png");
  }

  private void checkARestartWithdrawsThePrediction() {
    ring.kill(0);
    startThePagesRank();

    browser.awaitText("#prediction", "There is no model yet.");
  }

  private void checkTheAnswerComesWithTheRanks() {
    ring.start(2);

    awaitNeighbours(2);
    browser.awaitText("#prediction", "at step 300");
    browser.awaitText("#state", "UP");
    assertThat(browser.texts(".error")).isEmpty();
  }

  private void checkLayout(String screenshot) throws IOException {
    for (int width : List.of(320, 360, Browser.WIDTH)) {
      browser.resize(width);
      await()
          .untilAsserted(
              () -> {
                assertThat(measures("body *", "right")).allMatch(right -> right <= width);
                assertThat(measures(".bars svg", "width")).allMatch(bar -> bar >= 18);
                assertThat(measures("svg text:not(:empty)", "height"))
                    .allMatch(line -> line == 0 || line >= 11);
              });
      browser.screenshot(screenshot + "-" + width + ".png");
    }
    browser.setViewport(Browser.WIDTH, Browser.HEIGHT);
    assertThat(measures("section", "bottom")).allMatch(bottom -> bottom <= Browser.HEIGHT);
  }

  private List<Double> measures(String selector, String side) {
    return browser.each(selector, "node.getBoundingClientRect()." + side).stream()
        .map(Double::valueOf)
        .toList();
  }

  private void awaitNeighbours(int digit) {
    browser.awaitTexts(
        "#neighbours small:last-child",
        Searches.ALL.get(digit).nearest().stream()
            .map(found -> "distance " + found.distance())
            .toArray(String[]::new));
  }

  private void clickDigit(int index) {
    digitButton(index).click();
  }

  private WebElement digitButton(int index) {
    return browser.driver().findElements(By.cssSelector("#digits button")).get(index);
  }
}
