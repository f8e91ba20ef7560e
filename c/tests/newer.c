// What Futhark's API has gained since 0.25.27.

#include "check.h"

static void tuples(void) {
  int32_t elements[] = {3, -2, 5}, least;
  struct futhark_i32_1d *xs = futhark_new_i32_1d(ctx, elements, 3), *doubled;
  struct futhark_opaque_tup2_i32_arr1d_i32 *both;
  struct futhark_opaque_unit *unit;
  OK(futhark_entry_extremes(ctx, &both, xs));
  OK(futhark_project_opaque_tup2_i32_arr1d_i32_0(ctx, &least, both));
  OK(futhark_project_opaque_tup2_i32_arr1d_i32_1(ctx, &doubled, both));
  OK(futhark_entry_nothing(ctx, &unit, 1));
  OK(futhark_free_i32_1d(ctx, xs) | futhark_free_opaque_tup2_i32_arr1d_i32(ctx, both) | futhark_free_opaque_unit(ctx, unit));
  printf("least: %" PRId32 "\n", least);
  show("doubled", doubled);
}

static void arrays_of_records(void) {
  struct futhark_opaque_point *elements[3], *centre;
  struct futhark_opaque_arr1d_point *points;
  struct futhark_f32_1d *xs;
  float x;
  for (int i = 0; i < 3; i++) {
    OK(futhark_new_opaque_point(ctx, &elements[i], (float)i, 10));
  }
  OK(futhark_new_opaque_arr1d_point(ctx, &points, elements, 3));
  OK(futhark_project_opaque_arr1d_point_x(ctx, &xs, points));
  OK(futhark_set_opaque_arr1d_point(ctx, points, elements[2], 0));
  FAILS(futhark_set_opaque_arr1d_point(ctx, points, elements[2], 3), "out of bounds");
  OK(futhark_entry_centre(ctx, &centre, points));
  show_point("centre", centre);
  OK(futhark_index_f32_1d(ctx, &x, xs, 0));
  printf("projected before: %g\n", x);
  OK(futhark_free_opaque_arr1d_point(ctx, points) | futhark_free_f32_1d(ctx, xs));

  OK(futhark_new_opaque_arr1d_point(ctx, &points, NULL, 0));
  OK(futhark_entry_centre(ctx, &centre, points));
  show_point("of none", centre);
  OK(futhark_free_opaque_arr1d_point(ctx, points));
  FAILS(futhark_new_opaque_arr1d_point(ctx, &points, elements, -1), "shape");
  for (int i = 0; i < 3; i++) {
    OK(futhark_free_opaque_point(ctx, elements[i]));
  }
}

static void ragged(void) {
  uint8_t keys[] = {1, 2};
  double values[] = {1, 2};
  struct futhark_opaque_table *tables[2];
  struct futhark_opaque_arr1d_table *array;
  for (int i = 0; i < 2; i++) {
    struct futhark_u8_1d *ks = futhark_new_u8_1d(ctx, keys, i + 1);
    struct futhark_f64_1d *vs = futhark_new_f64_1d(ctx, values, i + 1);
    OK(futhark_new_opaque_table(ctx, &tables[i], ks, vs));
    OK(futhark_free_u8_1d(ctx, ks) | futhark_free_f64_1d(ctx, vs));
  }
  FAILS(futhark_new_opaque_arr1d_table(ctx, &array, tables, 2), "shape");
  OK(futhark_new_opaque_arr1d_table(ctx, &array, tables, 1));
  FAILS(futhark_set_opaque_arr1d_table(ctx, array, tables[1], 0), "shape");
  OK(futhark_free_opaque_arr1d_table(ctx, array));
  OK(futhark_free_opaque_table(ctx, tables[0]) | futhark_free_opaque_table(ctx, tables[1]));
}

static void arrays_of_sums(void) {
  struct futhark_opaque_cell *none, *some, *found;
  struct futhark_opaque_arr2d_cell *grid;
  int64_t count;
  int32_t payload;
  OK(futhark_new_opaque_cell_none(ctx, &none) | futhark_new_opaque_cell_some(ctx, &some, 7));
  struct futhark_opaque_cell *elements[] = {none, none, none, some, none, none};
  OK(futhark_new_opaque_arr2d_cell(ctx, &grid, elements, 2, 3));
  OK(futhark_set_opaque_arr2d_cell(ctx, grid, some, 0, 2));
  OK(futhark_entry_count_some(ctx, &count, grid));
  OK(futhark_index_opaque_arr2d_cell(ctx, &found, grid, 1, 0));
  OK(futhark_destruct_opaque_cell_some(ctx, &payload, found));
  printf("grid: %" PRId64 " %" PRId32 "\n", count, payload);
  OK(futhark_free_opaque_cell(ctx, none) | futhark_free_opaque_cell(ctx, some) | futhark_free_opaque_cell(ctx, found));
  OK(futhark_free_opaque_arr2d_cell(ctx, grid));
}

// The payloads of the other variants take whatever sizes are needed.
static void absent_payloads(void) {
  int32_t counts[] = {1, 2, 3};
  float levels[] = {4, 5, 6};
  int8_t pair[] = {7, 8};
  struct futhark_i32_1d *xs = futhark_new_i32_1d(ctx, counts, 3);
  struct futhark_f32_1d *ys = futhark_new_f32_1d(ctx, levels, 3);
  struct futhark_i8_1d *zs = futhark_new_i8_1d(ctx, pair, 2);
  struct futhark_opaque_point *point;
  struct futhark_opaque_samples *all[3];
  struct futhark_opaque_arr1d_samples *array;
  int64_t size;
  OK(futhark_new_opaque_point(ctx, &point, 1, 2));
  OK(futhark_new_opaque_samples_counts(ctx, &all[0], xs));
  OK(futhark_new_opaque_samples_levels(ctx, &all[1], ys, point));
  OK(futhark_new_opaque_samples_pair(ctx, &all[2], zs));
  OK(futhark_new_opaque_arr1d_samples(ctx, &array, all, 3));
  OK(futhark_entry_count_samples(ctx, &size, array));
  printf("sizes of %" PRId64 ":", size);
  for (int i = 0; i < 3; i++) {
    OK(futhark_entry_size(ctx, &size, all[i]));
    OK(futhark_free_opaque_samples(ctx, all[i]));
    printf(" %" PRId64, size);
  }
  printf("\n");
  OK(futhark_free_i32_1d(ctx, xs) | futhark_free_f32_1d(ctx, ys) | futhark_free_i8_1d(ctx, zs));
  OK(futhark_free_opaque_point(ctx, point) | futhark_free_opaque_arr1d_samples(ctx, array));
}

static void tuned(void) {
  int32_t elements[] = {1, 2};
  int64_t products[2];
  struct futhark_i32_1d *xs = futhark_new_i32_1d(ctx, elements, 2);
  struct futhark_i64_1d *ys;
  OK(futhark_entry_tuned(ctx, &ys, xs));
  OK(futhark_values_i64_1d(ctx, ys, products));
  OK(futhark_free_i32_1d(ctx, xs) | futhark_free_i64_1d(ctx, ys));
  printf("tuned: %" PRId64 " %" PRId64 "\n", products[0], products[1]);
}

int main(void) {
  cfg = futhark_context_config_new();
  start();
  tuples();
  arrays_of_records();
  ragged();
  arrays_of_sums();
  absent_payloads();
  tuned();
  finish();

  CHECK(futhark_get_tuning_param_count() > 0);
  printf("parameter: %s %s\n", futhark_get_tuning_param_name(0), futhark_get_tuning_param_class(0));
  cfg = futhark_context_config_new();
  CHECK(futhark_context_config_set_tuning_param(cfg, "factor", 10) == 0);
  start();
  tuned();
  finish();
  return 0;
}
