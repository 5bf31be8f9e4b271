package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.security.auth.module.UnixSystem;
import io.nuvec.distributed.internal.net.FreePorts;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** Headless Chromium. It leaves screenshots in target. */
record Browser(ChromeDriver driver) implements AutoCloseable {
  static final int WIDTH = 1280;
  static final int HEIGHT = 800;

  static Browser at(String url, Path profile) {
    Browser browser = new Browser(open(profile));
    browser.setViewport(WIDTH, HEIGHT);
    browser.driver.get(url);
    return browser;
  }

  @Override
  public void close() {
    driver.quit();
  }

  /** Read in one step, since the page redraws twice a second. */
  List<String> texts(String selector) {
    return each(selector, "node.textContent");
  }

  void awaitText(String selector, String text) {
    await()
        .atMost(App.PATIENCE)
        .untilAsserted(() -> assertThat(String.join("\n", texts(selector))).contains(text));
  }

  void awaitTexts(String selector, String... texts) {
    await()
        .atMost(App.PATIENCE)
        .untilAsserted(() -> assertThat(texts(selector)).containsExactly(texts));
  }

  void awaitCount(String selector, int count) {
    await()
        .atMost(App.PATIENCE)
        .untilAsserted(() -> assertThat(texts(selector)).as(selector).hasSize(count));
  }

  /** From now on notes what the selector finds, however briefly. */
  void watch(String selector) {
    driver.executeScript(
        """
    const selector = arguments[0];
    window.seen = new Set();
    new MutationObserver(() => document.querySelectorAll(selector).forEach(node => seen.add(node.textContent)))
      .observe(document.body, { subtree: true, childList: true });
    """,
        selector);
  }

  List<String> seen() {
    return ((List<?>) driver.executeScript("return [...seen]"))
        .stream().map(String::valueOf).toList();
  }

  /** Until the page is loaded again, overrides these facts of the endpoint, given as JSON. */
  void overrideGroup(String facts) {
    driver.executeScript(
        """
    const facts = JSON.parse(arguments[0]);
    window.realFetch ??= fetch;
    window.fetch = async (path, options) => {
      const response = await realFetch(path, options);
      return path.endsWith("nuvec") ? Response.json({ ...await response.json(), ...facts }) : response;
    };
    """,
        facts);
  }

  /** What a JavaScript expression gives for each {@code node} that the selector finds. */
  List<String> each(String selector, String expression) {
    Object values =
        driver.executeScript(
            "return [...document.querySelectorAll(arguments[0])].map(node => " + expression + ")",
            selector);
    return ((List<?>) values).stream().map(String::valueOf).toList();
  }

  /** Makes the requests for these paths fail, and no others. */
  void block(String... paths) {
    driver.executeCdpCommand("Network.enable", Map.of());
    driver.executeCdpCommand(
        "Network.setBlockedURLs",
        Map.of("urls", Arrays.stream(paths).map(path -> "*" + path).toList()));
  }

  /** Narrower than a window can be, if need be, and as high as the page. */
  void resize(int width) {
    setViewport(width, 600);
    setViewport(width, (int) Double.parseDouble(each("body", "node.scrollHeight").get(0)));
  }

  void screenshot(String name) throws IOException {
    Files.write(Path.of("target", name), driver.getScreenshotAs(OutputType.BYTES));
  }

  void setViewport(int width, int height) {
    driver.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
  }

  /** With both programs named, Selenium downloads nothing; with these flags, nor does Chromium. */
  private static ChromeDriver open(Path profile) {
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
                "--hide-scrollbars");
    if (new UnixSystem().getUid() == 0) {
      options.addArguments("--no-sandbox");
    }
    ChromeDriverService service =
        new ChromeDriverService.Builder()
            .usingDriverExecutable(onPath("chromedriver"))
            .usingPort(FreePorts.next())
            .build();
    return new ChromeDriver(service, options);
  }

  private static File onPath(String program) {
    return Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
        .map(directory -> new File(directory, program))
        .filter(File::canExecute)
        .findFirst()
        .orElseThrow(() -> new AssertionError(program + " is not on the PATH"));
  }
}
