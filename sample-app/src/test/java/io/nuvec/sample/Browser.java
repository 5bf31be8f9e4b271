package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.security.auth.module.UnixSystem;
import io.nuvec.distributed.internal.config.FreePorts;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** Headless Chromium. It leaves screenshots in target. */
record Browser(ChromeDriver driver) implements AutoCloseable {
  static Browser at(String url, Path profile) {
    Browser browser = new Browser(open(profile));
    browser.driver.get(url);
    return browser;
  }

  @Override
  public void close() {
    driver.quit();
  }

  /** Read in one step, since the page redraws twice a second. */
  List<String> texts(String selector) {
    Object texts =
        driver.executeScript(
            "return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)",
            selector);
    return ((List<?>) texts).stream().map(String::valueOf).toList();
  }

  void awaitText(String selector, String text) {
    await()
        .atMost(App.PATIENCE)
        .untilAsserted(() -> assertThat(String.join("\n", texts(selector))).contains(text));
  }

  void screenshot(String name) throws IOException {
    Files.write(Path.of("target", name), driver.getScreenshotAs(OutputType.BYTES));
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
                "--hide-scrollbars",
                "--window-size=1160,1000");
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
