// Contexts, scalars, arrays and errors, as Futhark 0.25.27 has them too.

#include "check.h"

static void scalars(void) {
  int32_t sum;
  double all;
  uint8_t answer;
  OK(futhark_entry_add(ctx, &sum, -7, 3));
  OK(futhark_entry_widths(ctx, &all, -1, -300, -5000000000, 200, 60000, 4000000000u, 1ull << 40, 0x3e00, 0.25, true));
  OK(futhark_entry_answer(ctx, &answer));
  printf("scalars: %" PRId32 " %.2f %d\n", sum, all, answer);
}

static void narrow(void) {
  uint16_t halves[] = {0x3c00, 0x4200, 0xc000};
  bool truths[] = {true, false, false};
  struct futhark_f16_1d *xs = futhark_new_f16_1d(ctx, halves, 3), *ys;
  struct futhark_bool_1d *ps = futhark_new_bool_1d(ctx, truths, 3), *qs;
  OK(futhark_entry_halve(ctx, &ys, xs));
  OK(futhark_entry_negate(ctx, &qs, ps));
  OK(futhark_values_f16_1d(ctx, ys, halves));
  OK(futhark_values_bool_1d(ctx, qs, truths));
  printf("narrow: %x %x %x, %d %d %d\n", halves[0], halves[1], halves[2], truths[0], truths[1], truths[2]);
  OK(futhark_free_f16_1d(ctx, xs) | futhark_free_f16_1d(ctx, ys));
  OK(futhark_free_bool_1d(ctx, ps) | futhark_free_bool_1d(ctx, qs));
}

static void matrices(void) {
  float elements[] = {1, 2, 3, 4, 5, 6}, one;
  struct futhark_f32_2d *matrix = futhark_new_f32_2d(ctx, elements, 2, 3), *flipped;
  OK(futhark_entry_flip(ctx, &flipped, matrix));
  OK(futhark_free_f32_2d(ctx, matrix));
  const int64_t *shape = futhark_shape_f32_2d(ctx, flipped);
  OK(futhark_index_f32_2d(ctx, &one, flipped, 2, 0));
  OK(futhark_values_f32_2d(ctx, flipped, elements));
  printf("flipped: %" PRId64 "x%" PRId64 " %g, %g %g %g", shape[0], shape[1], one, elements[0], elements[1], elements[2]);
  memcpy(elements, futhark_values_raw_f32_2d(ctx, flipped), sizeof elements);
  printf(" %g %g %g\n", elements[3], elements[4], elements[5]);
  FAILS(futhark_index_f32_2d(ctx, &one, flipped, 0, 2), "");
  FAILS(futhark_index_f32_2d(ctx, &one, flipped, -1, 0), "");
  OK(futhark_free_f32_2d(ctx, flipped));
}

static void lifetimes(void) {
  int32_t elements[] = {1, 2, 3};
  struct futhark_i32_1d *xs = futhark_new_i32_1d(ctx, elements, 3), *same, *backwards, *primes, *next;
  OK(futhark_entry_same(ctx, &same, xs));
  OK(futhark_entry_backwards(ctx, &backwards, xs));
  elements[0] = 9;
  show("given", xs);
  show("same", same);
  show("backwards", backwards);
  show("empty", futhark_new_i32_1d(ctx, NULL, 0));
  OK(futhark_entry_primes(ctx, &primes));
  show("primes", primes);

  xs = futhark_new_i32_1d(ctx, elements, 3);
  for (int i = 0; i < 3; i++) {
    OK(futhark_entry_poke(ctx, &next, xs, i, 10 * i));
    OK(futhark_free_i32_1d(ctx, xs));
    xs = next;
  }
  show("poked", xs);
}

static void raw(int64_t length) {
  int32_t *elements = calloc((size_t)length, sizeof *elements), before, after;
  struct futhark_i32_1d *xs = futhark_new_raw_i32_1d(ctx, (unsigned char *)elements, length), *squares;
  CHECK(futhark_values_raw_i32_1d(ctx, xs) == (unsigned char *)elements);
  OK(futhark_entry_total(ctx, &before, xs));
  elements[length - 1] = 5;
  OK(futhark_entry_total(ctx, &after, xs));
  OK(futhark_free_i32_1d(ctx, xs));
  free(elements);
  printf("raw: %" PRId32 " %" PRId32, before, after);

  OK(futhark_entry_squares(ctx, &squares, length));
  elements = (int32_t *)(void *)futhark_values_raw_i32_1d(ctx, squares);
  OK(futhark_entry_total(ctx, &before, squares));
  elements[0] += 1;
  OK(futhark_entry_total(ctx, &after, squares));
  OK(futhark_free_i32_1d(ctx, squares));
  printf(", %" PRId32 " %" PRId32 "\n", before, after);
}

static void errors(void) {
  int32_t elements[] = {1, 2, 3}, picked = -1;
  float floats[] = {1, 2, 3}, product;
  struct futhark_i32_1d *xs = futhark_new_i32_1d(ctx, elements, 3);
  struct futhark_f32_1d *three = futhark_new_f32_1d(ctx, floats, 3), *two = futhark_new_f32_1d(ctx, floats, 2);
  CHECK(futhark_entry_pick(ctx, &picked, xs, 3) == FUTHARK_PROGRAM_ERROR && picked == -1);
  CHECK(says("library.fut:"));
  FAILS(futhark_entry_dot(ctx, &product, three, two), "invalid sizes");
  int64_t share = -1;
  CHECK(futhark_entry_share(ctx, &share, 100000, 0) == FUTHARK_PROGRAM_ERROR && share == -1 && says("by zero"));
  OK(futhark_entry_share(ctx, &share, 100000, 5));
  CHECK(share == 250005000);
  OK(futhark_entry_pick(ctx, &picked, xs, 2));
  OK(futhark_entry_dot(ctx, &product, three, three));
  printf("after errors: %" PRId32 " %g\n", picked, product);
  OK(futhark_free_i32_1d(ctx, xs) | futhark_free_f32_1d(ctx, three) | futhark_free_f32_1d(ctx, two));
}

static void *add_often(void *total) {
  for (int i = 0; i < 1000; i++) {
    OK(futhark_entry_add(ctx, total, *(int32_t *)total, i));
  }
  return NULL;
}

static void threads(void) {
  int32_t totals[] = {0, 1};
  pthread_t other;
  CHECK(pthread_create(&other, NULL, add_often, &totals[0]) == 0);
  add_often(&totals[1]);
  CHECK(pthread_join(other, NULL) == 0);
  printf("threads: %" PRId32 " %" PRId32 "\n", totals[0], totals[1]);
}

int main(int count, char **arguments) {
  cfg = futhark_context_config_new();
  futhark_context_config_set_num_threads(cfg, 2);
  futhark_context_config_set_debugging(cfg, 0);
  futhark_context_config_set_logging(cfg, 0);
  futhark_context_config_set_profiling(cfg, 0);
  futhark_context_config_set_cache_file(cfg, "cache");
  CHECK(futhark_context_config_set_tuning_param(cfg, "nonsense", 1) != 0);
#ifdef FUTHARK_BACKEND_arrc
  // With a device's name, every nest goes there.
  if (count > 1) {
    futhark_context_config_set_device(cfg, arguments[1]);
    CHECK(futhark_context_config_set_tuning_param(cfg, "arrc.processor_rate", 1) == 0);
  }
#endif
  (void)count;
  (void)arguments;
  start();
  scalars();
  narrow();
  matrices();
  lifetimes();
  raw(1);
  raw(300000);
  errors();
  OK(futhark_context_clear_caches(ctx));
  threads();
  finish();
  return 0;
}
