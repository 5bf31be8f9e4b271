/* Runs the rounds that ranks.py asks for, as Sampler.java and Collectives.java do in Java.
 *
 * The program that includes this file sets `rank` and `ranks`, and defines `barrier` and `call`.
 */
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PERIOD = 4093, MAX_SIZES = 64 };
/* PASS_ON sends the next rank as many bytes as an all-reduce would. */
enum operation {
  ALL_REDUCE, ALL_GATHER, BROADCAST, REDUCE, GATHER, SCATTER, ALL_TO_ALL,
  SCAN, EXCLUSIVE_SCAN, SUM_SCATTER, PASS_ON
};

static int rank, ranks;

static void barrier(void);
/* `count` is that of one rank's part. `in` is also `out` unless the call needs two buffers. */
static void call(enum operation operation, float *in, float *out, long count, int root);

struct batch {
  enum operation operation;
  long bytes, calls, count, serial;
  /* `out` is `in` or `second`. */
  float **in, **second, **out;
};

static float *patterns;

static long least(long a, long b) { return a < b ? a : b; }

static void require(int condition, const char *action) {
  if (!condition) {
    perror(action);
    exit(1);
  }
}

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void *allocate(long bytes) {
  void *memory = aligned_alloc(64, (bytes + 63) / 64 * 64);
  require(memory != NULL, "allocate");
  return memset(memory, 0, bytes);
}

static int in_parts(enum operation operation) {
  return operation == SCATTER || operation == SUM_SCATTER || operation == ALL_TO_ALL ? ranks : 1;
}

static int out_parts(enum operation operation) {
  return operation == ALL_GATHER || operation == GATHER || operation == ALL_TO_ALL ? ranks : 1;
}

/* All operations of one size share its buffers, which are made when they are first needed. */
static float **buffers(long bytes, long calls) {
  float **all = allocate(calls * sizeof(float *));
  for (int i = 0; i < calls; i++) all[i] = allocate(bytes);
  return all;
}

static void prepare(struct batch *b, enum operation operation, long bytes, long calls) {
  int parts = in_parts(operation) > 1 ? ranks : out_parts(operation);
  long count = bytes / sizeof(float) / parts;
  if (operation == PASS_ON) count = count * 2 * (ranks - 1) / ranks;
  *b = (struct batch){operation, bytes, calls, count > 0 ? count : 1, b->serial, b->in, b->second};
  long room = (operation == PASS_ON ? b->count * sizeof(float) : bytes) + ranks * sizeof(float);
  int in_place = operation == ALL_REDUCE || operation == BROADCAST || operation == SCAN ||
                 operation == EXCLUSIVE_SCAN || (operation == PASS_ON && ranks == 2);
  if (!b->in) b->in = buffers(room, calls);
  if (!b->second && !in_place) b->second = buffers(room, calls);
  b->out = in_place ? b->in : b->second;
}

static const float *pattern(int index, long serial) {
  return patterns + 2 * PERIOD * index + serial % PERIOD;
}

static void fill(float *values, long count, const float *source) {
  for (long at = 0; at < count; at += PERIOD) {
    memcpy(values + at, source, least(PERIOD, count - at) * sizeof(float));
  }
}

static void compare(const float *values, long count, const float *expected) {
  for (long at = 0; at < count; at += PERIOD) {
    if (memcmp(values + at, expected, least(PERIOD, count - at) * sizeof(float)) != 0) {
      fprintf(stderr, "rank %d has a wrong result in the words from %ld\n", rank, at);
      exit(1);
    }
  }
}

static void check(const struct batch *b, const float *out, long serial) {
  int root = serial % ranks;
  if (rank != root && (b->operation == REDUCE || b->operation == GATHER)) return;
  if (in_parts(b->operation) > 1) serial += rank * b->count;
  switch (b->operation) {
    /* Scans are checked for two ranks. MPI leaves rank 0 of an exclusive one undefined. */
    case SCAN: compare(out, b->count, pattern(rank == 0 ? 0 : ranks, serial)); break;
    case EXCLUSIVE_SCAN: if (rank > 0) compare(out, b->count, pattern(0, serial)); break;
    case SUM_SCATTER:
    case REDUCE:
    case ALL_REDUCE: compare(out, b->count, pattern(ranks, serial)); break;
    case SCATTER:
    case BROADCAST: compare(out, b->count, pattern(root, serial)); break;
    case PASS_ON: compare(out, b->count, pattern((rank + ranks - 1) % ranks, serial)); break;
    case GATHER:
    case ALL_TO_ALL:
    case ALL_GATHER:
      for (int r = 0; r < ranks; r++) compare(out + r * b->count, b->count, pattern(r, serial));
  }
}

static int64_t sample(struct batch *b, int with_barrier) {
  b->serial += b->calls;
  long filled = b->count * in_parts(b->operation);
  for (int i = 0; i < b->calls; i++) fill(b->in[i], filled, pattern(rank, b->serial + i));
  if (with_barrier) barrier();
  int64_t start = now();
  for (int i = 0; i < b->calls; i++) {
    call(b->operation, b->in[i], b->out[i], b->count, (b->serial + i) % ranks);
  }
  int64_t nanos = now() - start;
  for (int i = 0; i < b->calls; i++) check(b, b->out[i], b->serial + i);
  return nanos;
}

/* `format` takes the folder, and may take the rank. */
static FILE *open_file(const char *format, const char *folder, const char *mode) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, format, folder, rank);
  FILE *file = fopen(path, mode);
  require(file != NULL, path);
  return file;
}

static void serve(const char *folder, enum operation (*named)(const char *)) {
  long pattern_bytes = (ranks + 1) * 2 * PERIOD * sizeof(float);
  patterns = allocate(pattern_bytes);
  require(fread(patterns, pattern_bytes, 1, open_file("%s/patterns", folder, "r")), "patterns");
  FILE *in = open_file("%s/in.%d", folder, "r"), *out = open_file("%s/out.%d", folder, "w");
  fputc('\n', out);
  fflush(out);
  static struct batch by_size[MAX_SIZES];
  long bytes, calls, batches;
  int with_barrier;
  char name[32];
  while (fscanf(in, "%31s %ld %ld %ld %d", name, &bytes, &calls, &batches, &with_barrier) == 5) {
    struct batch *b = by_size;
    while (b->bytes != 0 && b->bytes != bytes) require(++b < by_size + MAX_SIZES, "too many sizes");
    prepare(b, named(name), bytes, calls);
    int64_t *reply = allocate((1 + batches) * sizeof(int64_t));
    for (long i = 1; i <= batches; i++) reply[i] = sample(b, with_barrier);
    fwrite(reply, sizeof(int64_t), 1 + batches, out);
    fflush(out);
    free(reply);
  }
}
