// What the test programs share.

#include "library.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static struct futhark_context_config *cfg;
static struct futhark_context *ctx;

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == FUTHARK_SUCCESS && futhark_context_sync(ctx) == FUTHARK_SUCCESS)
#define FAILS(call, words) CHECK((call) != FUTHARK_SUCCESS && says(words))

static inline void check(bool holds, const char *text, int line) {
  if (!holds) {
    char *error = ctx ? futhark_context_get_error(ctx) : NULL;
    fprintf(stderr, "line %d: %s\n%s", line, text, error ? error : "");
    exit(1);
  }
}

// Whether there is an error with these words. Any will do if there are no words.
static inline bool says(const char *words) {
  char *error = futhark_context_get_error(ctx);
  bool found = !*words || (error && strstr(error, words));
  if (!found) {
    fprintf(stderr, "the error is: %s\n", error ? error : "missing");
  }
  free(error);
  return found && futhark_context_get_error(ctx) == NULL;
}

static inline void start(void) {
  ctx = futhark_context_new(cfg);
  CHECK(futhark_context_get_error(ctx) == NULL);
}

static inline void finish(void) {
  CHECK(futhark_context_sync(ctx) == FUTHARK_SUCCESS);
  futhark_context_free(ctx);
  futhark_context_config_free(cfg);
  ctx = NULL;
}

// Prints a vector, and frees it.
static inline void show(const char *label, struct futhark_i32_1d *array) {
  int32_t elements[16];
  int64_t length = futhark_shape_i32_1d(ctx, array)[0];
  CHECK(length <= 16);
  OK(futhark_values_i32_1d(ctx, array, elements));
  printf("%s:", label);
  for (int64_t i = 0; i < length; i++) {
    printf(" %" PRId32, elements[i]);
  }
  printf("\n");
  OK(futhark_free_i32_1d(ctx, array));
}

// Prints a point, and frees it.
static inline void show_point(const char *label, struct futhark_opaque_point *point) {
  float x, y;
  OK(futhark_project_opaque_point_x(ctx, &x, point));
  OK(futhark_project_opaque_point_y(ctx, &y, point));
  printf("%s: %g %g\n", label, x, y);
  OK(futhark_free_opaque_point(ctx, point));
}
