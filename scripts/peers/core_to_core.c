/* Answers each line of its input with the nanoseconds that a cache line takes from one core to
 * another. The two are the first that this process may use.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum { BATCHES = 10, TRIPS = 200 };

static _Alignas(128) atomic_long ball;
static cpu_set_t allowed;

static void bind_to(int index) {
  for (int core = 0; core < CPU_SETSIZE; core++) {
    if (CPU_ISSET(core, &allowed) && index-- == 0) {
      cpu_set_t one = {0};
      CPU_SET(core, &one);
      sched_setaffinity(0, sizeof one, &one);
    }
  }
}

static void hit(long turn) {
  while (atomic_load(&ball) != turn) {
  }
  atomic_store_explicit(&ball, turn + 1, memory_order_release);
}

static void *return_all(void *unused) {
  for (long trip = 0; trip < BATCHES * TRIPS; trip++) hit(2 * trip + 1);
  return NULL;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(void) {
  sched_getaffinity(0, sizeof allowed, &allowed);
  while (getchar() != EOF) {
    ball = 0;
    pthread_t partner;
    bind_to(1); /* The partner inherits this core. */
    pthread_create(&partner, NULL, return_all, NULL);
    bind_to(0);
    double least = 1e18;
    for (long batch = 0, trip = 0; batch < BATCHES; batch++) {
      double start = now();
      for (int i = 0; i < TRIPS; i++) hit(2 * trip++);
      double nanos = now() - start;
      if (nanos < least) least = nanos;
    }
    pthread_join(partner, NULL);
    printf("%.0f\n", least / TRIPS / 2);
    fflush(stdout);
  }
}
