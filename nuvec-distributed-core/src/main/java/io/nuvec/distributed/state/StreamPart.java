package io.nuvec.distributed.state;

import io.nuvec.distributed.DType;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;

/** A part that saves and loads itself, and whose length may change. */
record StreamPart(String name, StatePart part) implements Part {
  @Override
  public DType dtype() {
    return DType.UINT8;
  }

  @Override
  public String shape() {
    return "a StatePart";
  }

  @Override
  public boolean accepts(DType dtype, long count) {
    return dtype == dtype();
  }

  @Override
  public void save(OutputStream out) {
    try {
      part.save(new KeptOpen(out));
    } catch (IOException | RuntimeException e) {
      throw failure("saved", e);
    }
  }

  @Override
  public void load(InputStream in) {
    try {
      part.load(in);
    } catch (IOException | RuntimeException e) {
      throw failure("loaded", e);
    }
  }

  /** No part of a stream can be had more cheaply than all of it. */
  @Override
  public long probe() {
    return 0;
  }

  @Override
  public Snapshot newSnapshot() {
    Recording recording = new Recording();
    return new Snapshot(
        new StreamPart(name, recording),
        () -> {
          save(recording.rewind());
          return recording.size;
        });
  }

  /** A part may close its stream, as a wrapper in a try block does, while more parts follow. */
  private static final class KeptOpen extends FilterOutputStream {
    KeptOpen(OutputStream out) {
      super(out);
    }

    @Override
    public void write(byte[] data, int offset, int length) throws IOException {
      out.write(data, offset, length);
    }

    @Override
    public void close() {}
  }

  /** Bytes of any length, in blocks that the next recording uses again. */
  private static final class Recording extends OutputStream implements StatePart {
    private static final int BLOCK_BYTES = 64 * 1024;

    private final List<byte[]> blocks = new ArrayList<>();
    private long size;

    Recording rewind() {
      size = 0;
      return this;
    }

    @Override
    public void write(int value) {
      lastBlock()[(int) (size % BLOCK_BYTES)] = (byte) value;
      size++;
    }

    @Override
    public void write(byte[] data, int offset, int length) {
      for (int done = 0; done < length; ) {
        int at = (int) (size % BLOCK_BYTES);
        int run = Math.min(length - done, BLOCK_BYTES - at);
        System.arraycopy(data, offset + done, lastBlock(), at, run);
        done += run;
        size += run;
      }
    }

    @Override
    public void save(OutputStream out) throws IOException {
      for (long at = 0; at < size; at += BLOCK_BYTES) {
        out.write(blocks.get((int) (at / BLOCK_BYTES)), 0, (int) Math.min(BLOCK_BYTES, size - at));
      }
    }

    @Override
    public void load(InputStream in) throws IOException {
      in.transferTo(rewind());
    }

    private byte[] lastBlock() {
      int index = (int) (size / BLOCK_BYTES);
      if (index == blocks.size()) {
        blocks.add(new byte[BLOCK_BYTES]);
      }
      return blocks.get(index);
    }
  }
}
