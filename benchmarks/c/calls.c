// Prints the nanoseconds that each kind of call takes, in the best of several batches.

#define _POSIX_C_SOURCE 199309L
#include "calls.h"
#include <stdlib.h>
#include <time.h>

enum { BATCHES = 20, CALLS = 20000 };

static struct futhark_context *ctx;
static struct futhark_f32_1d *resident;
static float numbers[] = {1, 2, 3, 4}, results[4];

static int two_scalars(void) { return futhark_entry_add(ctx, results, 1, 2); }

static int two_arrays(void) { return futhark_entry_dot(ctx, results, resident, resident); }

static int round_trip(void) {
  struct futhark_f32_1d *in = futhark_new_f32_1d(ctx, numbers, 4), *out;
  return futhark_entry_scale(ctx, &out, 2, in) || futhark_values_f32_1d(ctx, out, results) ||
         futhark_free_f32_1d(ctx, in) || futhark_free_f32_1d(ctx, out);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void measure(const char *name, int (*call)(void), float expected) {
  double best = 1e30;
  for (int batch = 0; batch < BATCHES; batch++) {
    double start = now();
    for (int i = 0; i < CALLS; i++) {
      if (call() || futhark_context_sync(ctx) || results[0] != expected) {
        fprintf(stderr, "%s failed\n", name);
        exit(1);
      }
    }
    double each = (now() - start) / CALLS;
    best = each < best ? each : best;
  }
  printf("%s\t%f\n", name, best);
}

int main(void) {
  struct futhark_context_config *cfg = futhark_context_config_new();
  ctx = futhark_context_new(cfg);
  resident = futhark_new_f32_1d(ctx, numbers, 4);
  measure("two scalars to one", two_scalars, 3);
  measure("two arrays of 4 to a scalar", two_arrays, 30);
  measure("4 numbers in and out again", round_trip, 2);
  futhark_free_f32_1d(ctx, resident);
  futhark_context_free(ctx);
  futhark_context_config_free(cfg);
  return 0;
}
