package io.nuvec.distributed.spring;

import io.nuvec.distributed.config.GroupConfig;
import org.springframework.boot.context.properties.ConfigurationProperties;

/**
 * The settings that exist only under Spring. The rest of {@code nuvec.distributed.*} makes a {@link
 * GroupConfig}, by the same rules as in plain Java.
 */
@ConfigurationProperties("nuvec.distributed")
public final class NuvecDistributedProperties {
  /**
   * Whether the start of the application waits for the group to form. An elastic group always
   * starts in the background.
   */
  private Startup startup = Startup.WAIT;

  private final Reform reform = new Reform();

  /** Creates one with the defaults. */
  public NuvecDistributedProperties() {}

  /** How the application starts. */
  public Startup getStartup() {
    return startup;
  }

  /** Sets how the application starts. */
  public void setStartup(Startup startup) {
    this.startup = startup;
  }

  /** What happens after a failure. */
  public Reform getReform() {
    return reform;
  }

  /** How the application starts while other ranks are missing. */
  public enum Startup {
    /** Wait for them, and fail the start after {@code form-timeout}. */
    WAIT,
    /** Start with the group down, and try until it forms. */
    BACKGROUND
  }

  /** What happens after a failure. */
  public static final class Reform {
    /**
     * Whether to form the group again after a failure. If not, the application calls init on the
     * GroupRegistry bean.
     */
    private boolean enabled = true;

    private Reform() {}

    /** Whether the group forms again by itself. */
    public boolean isEnabled() {
      return enabled;
    }

    /** Sets whether the group forms again by itself. */
    public void setEnabled(boolean enabled) {
      this.enabled = enabled;
    }
  }
}
