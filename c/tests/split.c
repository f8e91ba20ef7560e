// Tuples as Futhark 0.25.27 gives them, and arrc does with `--split-tuples`.

#include "check.h"

int main(void) {
  cfg = futhark_context_config_new();
  start();
  int32_t elements[] = {3, -2, 5}, least;
  struct futhark_i32_1d *xs = futhark_new_i32_1d(ctx, elements, 3), *doubled;
  OK(futhark_entry_extremes(ctx, &least, &doubled, xs));
  OK(futhark_entry_nothing(ctx, 1));
  OK(futhark_free_i32_1d(ctx, xs));
  printf("least: %" PRId32 "\n", least);
  show("doubled", doubled);
  finish();
  return 0;
}
