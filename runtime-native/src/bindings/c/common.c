// What libarrc_c provides. A value is passed by its address: that of a scalar, or of the pointer to any other.
struct arrc_built {
  uint32_t version;
  uint32_t fingerprint;
  int splits_tuples;
  const char *const *plan;
  const char *const *tuning;
};
void *arrc_config_new(const struct arrc_built *built);
void arrc_config_free(void *cfg);
void arrc_config_logging(void *cfg, int flag);
void arrc_config_profiling(void *cfg, int flag);
void arrc_config_threads(void *cfg, int count);
void arrc_config_device(void *cfg, const char *name);
int arrc_config_tune(void *cfg, const char *name, size_t value);
void *arrc_context_new(void *cfg);
void arrc_context_free(void *ctx);
char *arrc_context_error(void *ctx);
void arrc_context_log_to(void *ctx, FILE *stream);
void arrc_context_pause(void *ctx, int flag);
char *arrc_context_report(void *ctx);
int arrc_context_clear(void *ctx);
void arrc_free(void *value);
const int64_t *arrc_shape(const void *array);
void *arrc_array_new(void *ctx, size_t type, const int64_t *shape, const void *elements);
void *arrc_array_borrow(void *ctx, size_t type, const int64_t *shape, void *elements);
int arrc_array_values(void *ctx, size_t type, const void *array, void *destination);
void *arrc_array_expose(void *ctx, size_t type, const void *array);
int arrc_index(void *ctx, size_t type, void *out, const void *array, const int64_t *indices);
int arrc_set(void *ctx, size_t type, void *array, const void *element, const int64_t *indices);
int arrc_stack(void *ctx, size_t type, void *out, const void *elements, const int64_t *shape);
int arrc_record(void *ctx, size_t type, void *out, const void *const *fields);
int arrc_project(void *ctx, size_t type, void *out, const void *record, size_t field);
int arrc_construct(void *ctx, size_t type, void *out, const void *const *payload, size_t variant);
int arrc_destruct(void *ctx, size_t type, void *const *outs, const void *sum, size_t variant);
int arrc_variant(void *ctx, size_t type, const void *sum);
int arrc_store(void *ctx, size_t type, const void *value, void **destination, size_t *size);
void *arrc_restore(void *ctx, size_t type, const void *bytes);
int arrc_call(void *ctx, size_t entry, void *const *outs, const void *const *ins);

static const struct arrc_built arrc_built = {1, ARRC_FINGERPRINT, ARRC_SPLITS_TUPLES, arrc_plan, arrc_tuning_names};

struct futhark_context_config *futhark_context_config_new(void) { return arrc_config_new(&arrc_built); }
void futhark_context_config_free(struct futhark_context_config *cfg) { arrc_config_free(cfg); }
void futhark_context_config_set_profiling(struct futhark_context_config *cfg, int flag) { arrc_config_profiling(cfg, flag); }
void futhark_context_config_set_logging(struct futhark_context_config *cfg, int flag) { arrc_config_logging(cfg, flag); }
void futhark_context_config_set_num_threads(struct futhark_context_config *cfg, int n) { arrc_config_threads(cfg, n); }
void futhark_context_config_set_device(struct futhark_context_config *cfg, const char *s) { arrc_config_device(cfg, s); }

void futhark_context_config_set_debugging(struct futhark_context_config *cfg, int flag) {
  arrc_config_profiling(cfg, flag);
  arrc_config_logging(cfg, flag);
}

int futhark_context_config_set_tuning_param(struct futhark_context_config *cfg, const char *param_name, size_t new_value) {
  return arrc_config_tune(cfg, param_name, new_value);
}

int futhark_get_tuning_param_count(void) { return (int)(sizeof arrc_tuning_names / sizeof *arrc_tuning_names) - 1; }

const char *futhark_get_tuning_param_name(int i) {
  return i >= 0 && i < futhark_get_tuning_param_count() ? arrc_tuning_names[i] : NULL;
}

const char *futhark_get_tuning_param_class(int i) {
  return i >= 0 && i < futhark_get_tuning_param_count() ? arrc_tuning_classes[i] : NULL;
}

struct futhark_context *futhark_context_new(struct futhark_context_config *cfg) { return arrc_context_new(cfg); }
void futhark_context_free(struct futhark_context *ctx) { arrc_context_free(ctx); }
char *futhark_context_get_error(struct futhark_context *ctx) { return arrc_context_error(ctx); }
void futhark_context_set_logging_file(struct futhark_context *ctx, FILE *f) { arrc_context_log_to(ctx, f); }
void futhark_context_pause_profiling(struct futhark_context *ctx) { arrc_context_pause(ctx, 1); }
void futhark_context_unpause_profiling(struct futhark_context *ctx) { arrc_context_pause(ctx, 0); }
char *futhark_context_report(struct futhark_context *ctx) { return arrc_context_report(ctx); }
int futhark_context_clear_caches(struct futhark_context *ctx) { return arrc_context_clear(ctx); }

// Every function has finished when it returns.
int futhark_context_sync(struct futhark_context *ctx) {
  (void)ctx;
  return FUTHARK_SUCCESS;
}
