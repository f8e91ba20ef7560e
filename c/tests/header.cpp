// The header is C++ too.

#include "library.h"

int main() {
  futhark_context_config *cfg = futhark_context_config_new();
  futhark_context *ctx = futhark_context_new(cfg);
  int32_t sum = 0;
  int status = futhark_entry_add(ctx, &sum, 1, 2);
  futhark_context_free(ctx);
  futhark_context_config_free(cfg);
  printf("sum: %d\n", sum);
  return status;
}
