// Records, sums, arrays of them and stored values, as Futhark 0.25.27 has them too.

#include "check.h"

static void records(void) {
  double weights[] = {0.5, 1.5};
  struct futhark_opaque_point *from, *to, *middle;
  struct futhark_opaque_segment *segment;
  struct futhark_f64_1d *given = futhark_new_f64_1d(ctx, weights, 2), *taken;
  OK(futhark_new_opaque_point(ctx, &from, 1, 2));
  OK(futhark_new_opaque_point(ctx, &to, 3, 8));
  OK(futhark_new_opaque_segment(ctx, &segment, from, to, given));
  OK(futhark_free_opaque_point(ctx, from) | futhark_free_opaque_point(ctx, to) | futhark_free_f64_1d(ctx, given));
  OK(futhark_entry_middle(ctx, &middle, segment));
  OK(futhark_project_opaque_segment_to(ctx, &to, segment));
  OK(futhark_project_opaque_segment_weights(ctx, &taken, segment));
  OK(futhark_free_opaque_segment(ctx, segment));
  OK(futhark_index_f64_1d(ctx, &weights[0], taken, 1));
  OK(futhark_free_f64_1d(ctx, taken));
  show_point("middle", middle);
  show_point("to", to);
  printf("weight: %g\n", weights[0]);

  // A type with no name is known by a hash.
  struct futhark_opaque_5b8126def357ba47da6eec4c9ce2c015 *unnamed;
  float y;
  OK(futhark_entry_unnamed(ctx, &unnamed, 4));
  OK(futhark_project_opaque_5b8126def357ba47da6eec4c9ce2c015_y(ctx, &y, unnamed));
  OK(futhark_free_opaque_5b8126def357ba47da6eec4c9ce2c015(ctx, unnamed));
  printf("unnamed: %g\n", y);
}

static void arrays_of_records(void) {
  int32_t firsts[] = {1, 2, 3}, first;
  float seconds[] = {0.5, 0.25, 4}, second;
  struct futhark_i32_1d *xs = futhark_new_i32_1d(ctx, firsts, 3), *back;
  struct futhark_f32_1d *ys = futhark_new_f32_1d(ctx, seconds, 3), *fewer = futhark_new_f32_1d(ctx, seconds, 2);
  struct futhark_opaque_arr1d_tup2_i32_f32 *pairs;
  struct futhark_opaque_two *sums;
  FAILS(futhark_zip_opaque_arr1d_tup2_i32_f32(ctx, &pairs, xs, fewer), "");
  OK(futhark_zip_opaque_arr1d_tup2_i32_f32(ctx, &pairs, xs, ys));
  OK(futhark_free_i32_1d(ctx, xs) | futhark_free_f32_1d(ctx, ys) | futhark_free_f32_1d(ctx, fewer));
  OK(futhark_entry_sum_pairs(ctx, &sums, pairs));
  OK(futhark_project_opaque_two_0(ctx, &first, sums) | futhark_project_opaque_two_1(ctx, &second, sums));
  printf("sums: %" PRId32 " %g of %" PRId64 "\n", first, second, futhark_shape_opaque_arr1d_tup2_i32_f32(ctx, pairs)[0]);
  OK(futhark_project_opaque_arr1d_tup2_i32_f32_0(ctx, &back, pairs));
  show("firsts", back);
  OK(futhark_free_opaque_two(ctx, sums) | futhark_free_opaque_arr1d_tup2_i32_f32(ctx, pairs));

  struct futhark_opaque_arr1d_point *points;
  struct futhark_opaque_point *point;
  OK(futhark_entry_spread(ctx, &points, 4));
  FAILS(futhark_index_opaque_arr1d_point(ctx, &point, points, 4), "");
  OK(futhark_index_opaque_arr1d_point(ctx, &point, points, 3));
  OK(futhark_free_opaque_arr1d_point(ctx, points));
  show_point("last", point);
}

static void sums(void) {
  int32_t elements[] = {4, -1, 6}, payload;
  struct futhark_opaque_option *option;
  OK(futhark_new_opaque_option_none(ctx, &option));
  OK(futhark_destruct_opaque_option_none(ctx, option));
  printf("none: %d\n", futhark_variant_opaque_option(ctx, option));
  OK(futhark_free_opaque_option(ctx, option));

  struct futhark_i32_1d *xs = futhark_new_i32_1d(ctx, elements, 3), *back;
  struct futhark_opaque_arr1d_option *options;
  OK(futhark_entry_positives(ctx, &options, xs));
  for (int64_t i = 0; i < futhark_shape_opaque_arr1d_option(ctx, options)[0]; i++) {
    OK(futhark_index_opaque_arr1d_option(ctx, &option, options, i));
    if (futhark_variant_opaque_option(ctx, option) == 1) {
      OK(futhark_destruct_opaque_option_some(ctx, &payload, option));
      printf("some: %" PRId64 " %" PRId32 "\n", i, payload);
    }
    OK(futhark_free_opaque_option(ctx, option));
  }
  OK(futhark_free_opaque_arr1d_option(ctx, options));

  struct futhark_opaque_samples *samples;
  OK(futhark_new_opaque_samples_counts(ctx, &samples, xs));
  OK(futhark_free_i32_1d(ctx, xs));
  OK(futhark_destruct_opaque_samples_counts(ctx, &back, samples));
  OK(futhark_free_opaque_samples(ctx, samples));
  show("counts", back);
}

static void stored(void) {
  uint8_t keys[] = {7, 8, 9};
  double values[] = {0.5, 1.5, 2.5}, found;
  struct futhark_u8_1d *ks = futhark_new_u8_1d(ctx, keys, 3);
  struct futhark_f64_1d *vs = futhark_new_f64_1d(ctx, values, 3);
  struct futhark_opaque_table *table;
  OK(futhark_new_opaque_table(ctx, &table, ks, vs));
  OK(futhark_free_u8_1d(ctx, ks) | futhark_free_f64_1d(ctx, vs));

  size_t size, again;
  OK(futhark_store_opaque_table(ctx, table, NULL, &size));
  void *ours = malloc(size), *theirs = NULL;
  OK(futhark_store_opaque_table(ctx, table, &ours, &again));
  CHECK(again == size);
  OK(futhark_store_opaque_table(ctx, table, &theirs, &again));
  CHECK(again == size && memcmp(ours, theirs, size) == 0);
  OK(futhark_free_opaque_table(ctx, table));

  finish();
  cfg = futhark_context_config_new();
  start();
  table = futhark_restore_opaque_table(ctx, theirs);
  OK(table == NULL);
  free(ours);
  free(theirs);
  OK(futhark_entry_lookup(ctx, &found, table, 9));
  OK(futhark_free_opaque_table(ctx, table));
  printf("restored: %g\n", found);
}

static void abstract(void) {
  struct futhark_opaque_ea707b487a402e9a81735f7c19716075 *first, *second;
  int64_t count;
  OK(futhark_entry_start(ctx, &first));
  OK(futhark_entry_step(ctx, &second, first));
  OK(futhark_entry_read(ctx, &count, second));
  OK(futhark_free_opaque_ea707b487a402e9a81735f7c19716075(ctx, first) | futhark_free_opaque_ea707b487a402e9a81735f7c19716075(ctx, second));
  printf("counted: %" PRId64 "\n", count);
}

int main(void) {
  cfg = futhark_context_config_new();
  start();
  records();
  arrays_of_records();
  sums();
  stored();
  abstract();
  finish();
  return 0;
}
