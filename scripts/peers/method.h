/* The timing method of `bench` (BenchTimer and BenchPattern), for the peers written in C.
 *
 * A sample is: fill, barrier, a timed batch of calls, a maximum over the ranks of that time, check.
 * The program that includes this file defines the three functions declared below.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PERIOD = 4093, MAX_RANKS = 16, MAX_BATCH = 32, BATCH_BYTES = 65536, MAX_SAMPLES = 1 << 22 };
enum operation { ALL_REDUCE, ALL_GATHER, BROADCAST, SWAP };

static int rank, ranks;

static void barrier(void);
static void all_max(float *values, int count);
/* `count` is that of `in`. Only an all-gather has an `out` that differs from it. */
static void call(enum operation operation, float *in, float *out, long count, int root);

struct workload {
  enum operation operation;
  long count, serial, wrong;
  int calls;
  float *in[MAX_BATCH], *out[MAX_BATCH];
};

static float of_rank[MAX_RANKS][2 * PERIOD], of_sum[2 * PERIOD];

static long least(long a, long b) { return a < b ? a : b; }

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static void make_patterns(void) {
  for (int r = 0; r < ranks; r++) {
    for (int i = 0; i < 2 * PERIOD; i++) {
      unsigned mixed = (i % PERIOD + r * PERIOD + 1) * 0x9E3779B1u;
      of_rank[r][i] = 1 + (((mixed ^ (mixed >> 15)) * 0x85EBCA6Bu) >> 28);
      of_sum[i] += of_rank[r][i];
    }
  }
}

static long count_wrong(const float *actual, long count, const float *pattern, long from) {
  const float *expected = pattern + from % PERIOD;
  long wrong = 0;
  for (long at = 0; at < count; at += PERIOD) {
    long run = least(PERIOD, count - at);
    if (memcmp(actual + at, expected, run * sizeof(float)) != 0) {
      for (long i = 0; i < run; i++) wrong += actual[at + i] != expected[i];
    }
  }
  return wrong;
}

static long check(const struct workload *w, const float *out, long from) {
  long wrong = 0;
  switch (w->operation) {
    case ALL_REDUCE: return count_wrong(out, w->count, of_sum, from);
    case BROADCAST: return count_wrong(out, w->count, of_rank[from % ranks], from);
    case SWAP: return count_wrong(out, w->count, of_rank[1 - rank], from);
    case ALL_GATHER:
      for (int r = 0; r < ranks; r++) {
        wrong += count_wrong(out + r * w->count, w->count, of_rank[r], from);
      }
  }
  return wrong;
}

/* Returns whether any rank's time is up. */
static int sample(struct workload *w, double deadline, double *micros) {
  w->serial += w->calls;
  for (int i = 0; i < w->calls; i++) {
    const float *source = of_rank[rank] + (w->serial + i) % PERIOD;
    for (long at = 0; at < w->count; at += PERIOD) {
      memcpy(w->in[i] + at, source, least(PERIOD, w->count - at) * sizeof(float));
    }
  }
  barrier();
  double start = now();
  for (int i = 0; i < w->calls; i++) {
    call(w->operation, w->in[i], w->out[i], w->count, (w->serial + i) % ranks);
  }
  double end = now();
  float worst[] = {end - start, end >= deadline};
  all_max(worst, 2);
  for (int i = 0; i < w->calls; i++) w->wrong += check(w, w->out[i], w->serial + i);
  *micros = worst[0] * 1e6 / w->calls;
  return worst[1] != 0;
}

static int sample_for(struct workload *w, double seconds, int at_least, double *micros) {
  double deadline = now() + seconds;
  int taken = 0;
  for (int time_is_up = 0; (taken < at_least || !time_is_up) && taken < MAX_SAMPLES; taken++) {
    time_is_up = sample(w, deadline, &micros[taken]);
  }
  return taken;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static float *allocate(long count) {
  void *memory;
  if (posix_memalign(&memory, 64, count * sizeof(float)) != 0) {
    fprintf(stderr, "no memory for %ld floats\n", count);
    exit(1);
  }
  return memory;
}

/* The arguments are WARM_UP_SECONDS SECONDS MIN_SAMPLES BYTES... Returns the exit status. */
static int run_benchmark(enum operation operation, int argc, char **argv) {
  static double micros[MAX_SAMPLES];
  if (argc < 4 || ranks > MAX_RANKS) {
    fprintf(stderr, "needs WARM_UP SECONDS SAMPLES BYTES..., and at most %d ranks\n", MAX_RANKS);
    return 2;
  }
  make_patterns();
  long wrong = 0;
  if (rank == 0) printf("{\"rows\":[");
  for (int arg = 3; arg < argc; arg++) {
    int parts = operation == ALL_GATHER ? ranks : 1;
    long count = atol(argv[arg]) / sizeof(float) / parts;
    struct workload w = {.operation = operation, .count = count > 0 ? count : 1};
    long bytes = w.count * parts * sizeof(float);
    w.calls = bytes >= BATCH_BYTES ? 1 : least(MAX_BATCH, BATCH_BYTES / bytes);
    for (int i = 0; i < w.calls; i++) {
      w.in[i] = allocate(w.count);
      w.out[i] = operation == ALL_GATHER ? allocate(w.count * parts) : w.in[i];
    }
    sample_for(&w, atof(argv[0]), 1, micros);
    int taken = sample_for(&w, atof(argv[1]), atoi(argv[2]), micros);
    qsort(micros, taken, sizeof(double), ascending);
    if (rank == 0) {
      printf("%s{\"type\":\"float32\",\"bytes\":%ld,\"medianMicros\":%g,\"wrong\":%ld}",
             arg > 3 ? "," : "", bytes, micros[taken / 2], w.wrong);
    }
    wrong += w.wrong;
    for (int i = 0; i < w.calls; i++) {
      if (w.out[i] != w.in[i]) free(w.out[i]);
      free(w.in[i]);
    }
  }
  if (rank == 0) printf("]}\n");
  if (wrong > 0) fprintf(stderr, "rank %d saw %ld wrong elements\n", rank, wrong);
  return wrong > 0;
}
