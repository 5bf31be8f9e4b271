package io.nuvec.distributed.internal.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/** This rank's calls: how many it began and finished, and the last few. Any thread may read. */
public final class CallLog {
  private static final int KEPT = 64;

  /** Spare rows, so that a reader can finish while the writer goes on. */
  private static final int ROWS = 4 * KEPT;

  private final CallCounts begun;
  private final CallCounts finished;
  private final AtomicLongArray rows = new AtomicLongArray(3 * ROWS);
  private final AtomicLong written = new AtomicLong();
  private final FusedLayout fusedLayout = new FusedLayout();

  public CallLog(int size) {
    begun = new CallCounts(size);
    finished = new CallCounts(size);
  }

  public CallCounts begun() {
    return begun;
  }

  public CallCounts finished() {
    return finished;
  }

  public FusedLayout fusedLayout() {
    return fusedLayout;
  }

  /** Returns the call's number. */
  public long beginCollective(long count, long shape) {
    long number = begun.addCollective();
    append(number, count, shape);
    return number;
  }

  public void finishCollective() {
    finished.addCollective();
  }

  public void beginTransfer(long count, long shape, int to, int from) {
    begun.addTransfer(to, from);
    append(0, count, shape);
  }

  public void finishTransfer(int to, int from) {
    finished.addTransfer(to, from);
  }

  /** The call that began last. Only for the thread that is in it. */
  public Call current() {
    return row(written.getPlain() - 1);
  }

  /** The last 64 calls, oldest first. */
  public List<Call> recent() {
    return recentFrom(0);
  }

  /** How many calls of any kind have begun. */
  public long written() {
    return written.getAcquire();
  }

  /** As {@link #recent}, without those that began before {@link #written} was {@code first}. */
  public List<Call> recentFrom(long first) {
    long end = written.getAcquire();
    long start = Math.max(first, end - KEPT);
    List<Call> calls = new ArrayList<>();
    for (long index = start; index < end; index++) {
      calls.add(row(index));
    }
    long overwritten = written.getAcquire() + 1 - ROWS - start;
    return calls.subList((int) Math.max(0, Math.min(overwritten, calls.size())), calls.size());
  }

  /** This rank's collective of that number, if it has begun and is still kept. */
  public @Nullable Call collective(long number) {
    return recent().stream()
        .filter(call -> call.isCollective() && call.number() == number)
        .findFirst()
        .orElse(null);
  }

  private void append(long number, long count, long shape) {
    long index = written.getPlain();
    int at = offset(index);
    rows.setRelease(at, number);
    rows.setRelease(at + 1, count);
    rows.setRelease(at + 2, shape);
    written.setRelease(index + 1);
  }

  private Call row(long index) {
    int at = offset(index);
    return new Call(rows.getAcquire(at), rows.getAcquire(at + 1), rows.getAcquire(at + 2));
  }

  private static int offset(long index) {
    return 3 * (int) (index & (ROWS - 1));
  }
}
