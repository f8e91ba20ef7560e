// Mistakes that Futhark leaves undefined and arrc reports; the log and the report; the settings of other back ends.

#include "check.h"

static void misuse(void) {
  int32_t elements[] = {1, 2, 3}, out;
  struct futhark_i32_1d *xs = futhark_new_i32_1d(ctx, elements, 3), *same, *poked;
  FAILS(futhark_entry_total(ctx, &out, NULL), "NULL");
  FAILS(futhark_new_i32_1d(ctx, elements, -1) == NULL, "shape");
  FAILS(futhark_new_raw_i32_1d(ctx, elements, -1) == NULL, "shape");
  FAILS(futhark_new_i32_1d(ctx, NULL, 2) == NULL, "NULL");
  FAILS(futhark_entry_negate(ctx, NULL, (struct futhark_bool_1d *)xs), "[]bool");
  CHECK(futhark_entry_squares(ctx, &same, INT64_MAX / 2) == FUTHARK_OUT_OF_MEMORY && says("memory"));

  // What shares a consumed array's memory keeps its value.
  OK(futhark_entry_same(ctx, &same, xs));
  OK(futhark_entry_poke(ctx, &poked, xs, 0, 9));
  FAILS(futhark_entry_total(ctx, &out, xs), "consumed");
  OK(futhark_free_i32_1d(ctx, xs));
  show("shared", same);

  // Otherwise it is updated where it lies.
  const unsigned char *before = futhark_values_raw_i32_1d(ctx, poked);
  OK(futhark_entry_poke(ctx, &xs, poked, 1, 8));
  CHECK(futhark_values_raw_i32_1d(ctx, xs) == before);
  OK(futhark_free_i32_1d(ctx, poked));
  show("poked", xs);

  // A result does not depend on memory that was lent.
  xs = futhark_new_raw_i32_1d(ctx, elements, 3);
  OK(futhark_entry_same(ctx, &same, xs) | futhark_free_i32_1d(ctx, xs));
  elements[0] = 0;
  show("lent", same);

  struct futhark_opaque_option *none;
  OK(futhark_new_opaque_option_none(ctx, &none));
  FAILS(futhark_destruct_opaque_option_some(ctx, &out, none), "#none");
  OK(futhark_free_opaque_option(ctx, none) | futhark_free_opaque_option(ctx, NULL));
}

static void damage(void) {
  struct futhark_opaque_arr1d_point *points;
  void *stored = NULL;
  size_t size;
  OK(futhark_entry_spread(ctx, &points, 3));
  OK(futhark_store_opaque_arr1d_point(ctx, points, &stored, &size));
  OK(futhark_free_opaque_arr1d_point(ctx, points));
  unsigned char *bytes = stored;
  for (size_t bit = 0; bit < 8 * size; bit++) {
    bytes[bit / 8] ^= (unsigned char)(1 << bit % 8);
    FAILS(futhark_restore_opaque_arr1d_point(ctx, bytes) == NULL, bit < 64 ? "not a value" : "damaged");
    bytes[bit / 8] ^= (unsigned char)(1 << bit % 8);
  }
  FAILS(futhark_restore_opaque_arr1d_tup2_i32_f32(ctx, bytes) == NULL, "has the type []{x: f32, y: f32}");
  FAILS(futhark_restore_opaque_point(ctx, "") == NULL, "not a value");
  FAILS(futhark_restore_opaque_point(ctx, NULL) == NULL, "not a value");
  free(stored);
}

// The point {x = 1, y = 2} in format 1, which every release must restore.
static void format_1(void) {
  const char *bytes = "arrc-val\1\0\0\0\65\0\0\0\0\0\0\0\325\13\103\317\217\73\15\204"
                      "{x: f32, y: f32}\0\0\0\200\77\0\0\0\100";
  show_point("format 1", futhark_restore_opaque_point(ctx, bytes));
}

static int occurrences(const char *text, const char *word) {
  const char *found = strstr(text, word);
  return found ? 1 + occurrences(found + 1, word) : 0;
}

static void observed(void) {
  char log[1000] = "";
  int32_t out;
  FILE *file = tmpfile();
  cfg = futhark_context_config_new();
  futhark_context_config_set_debugging(cfg, 1);
  start();
  futhark_context_set_logging_file(ctx, file);
  OK(futhark_entry_traced(ctx, &out, 1));
  futhark_context_pause_profiling(ctx);
  OK(futhark_entry_add(ctx, &out, 1, 2));
  futhark_context_unpause_profiling(ctx);
  OK(futhark_entry_add(ctx, &out, 1, 2));
  char *report = futhark_context_report(ctx);
  finish();
  rewind(file);
  CHECK(fread(log, 1, sizeof log - 1, file) > 0 && fclose(file) == 0);
  printf("logged: %d %d\n", occurrences(log, "seen: 2i32"), occurrences(log, "Called `add`"));
  printf("reported: %d %d\n", occurrences(report, "\"name\":\"traced\""), occurrences(report, "\"name\":\"add\""));
  free(report);
}

static void no_such_device(void) {
  int32_t out;
  cfg = futhark_context_config_new();
  futhark_context_config_set_device(cfg, "no such device");
  ctx = futhark_context_new(cfg);
  CHECK(says("No adapter matches"));
  FAILS(futhark_entry_add(ctx, &out, 1, 2), "could not be made");
  finish();
}

int main(int count, char **arguments) {
  (void)arguments;
  if (count > 1) {
    no_such_device();
    return 0;
  }
  cfg = futhark_context_config_new();
  futhark_context_config_set_unified_memory(cfg, 2);
  futhark_context_config_set_default_thread_block_size(cfg, 64);
  futhark_context_config_set_default_group_size(cfg, 64);
  futhark_context_config_set_default_grid_size(cfg, 64);
  futhark_context_config_set_default_num_groups(cfg, 64);
  futhark_context_config_set_default_tile_size(cfg, 8);
  futhark_context_config_set_program(cfg, futhark_context_config_get_program(cfg));
  futhark_context_config_set_platform(cfg, "any");
  futhark_context_config_select_device_interactively(cfg);
  futhark_context_config_set_command_queue(cfg, NULL);
  futhark_context_config_add_build_option(cfg, "-w");
  futhark_context_config_load_binary_from(cfg, "missing");
  futhark_context_config_add_nvrtc_option(cfg, "-w");
  futhark_context_config_load_ptx_from(cfg, "missing");
  futhark_context_dump_ptx_to(cfg, "unwritten");
  CHECK(futhark_context_get_program(cfg) == NULL);
  start();
  CHECK(futhark_context_get_command_queue(ctx) == NULL);
  misuse();
  damage();
  format_1();
  finish();
  observed();
  return 0;
}
