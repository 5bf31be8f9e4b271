package io.nuvec.distributed.internal.config;

/** The shared key, in a wrapper that keeps it out of every {@code toString}. */
public final class Secret {
  private final String text;

  public Secret(String text) {
    this.text = text;
  }

  public char[] reveal() {
    return text.toCharArray();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Secret secret && secret.text.equals(text);
  }

  @Override
  public int hashCode() {
    // A hash of the text would show in heap tools and default toStrings, and help a guesser.
    return 0;
  }

  @Override
  public String toString() {
    return "******";
  }
}
