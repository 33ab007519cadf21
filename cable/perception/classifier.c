#include "cable/perception/classifier.h"

#include <stdlib.h>

#include "core/util/files.h"
#include "infer/nn/weights_file.h"

static tp_status build(const tp_classifier_kind *kind, tp_classifier *classifier, tp_error *error) {
  *classifier = (tp_classifier){kind, .network = calloc(1, sizeof(tp_network))};
  if (!classifier->network) return TP_NO_MEMORY(error);
  kind->describe(classifier);
  return tp_network_finish(classifier->network, error);
}

tp_status tp_classifier_create(const tp_classifier_kind *kind, uint64_t seed,
                               tp_classifier *classifier, tp_error *error) {
  TP_TRY(build(kind, classifier, error));
  classifier->weights = malloc(sizeof(float) * classifier->network->size);
  if (!classifier->weights) return TP_NO_MEMORY(error);
  tp_network_initialise(classifier->network, seed, classifier->weights);
  return TP_OK;
}

tp_status tp_classifier_load(const tp_classifier_kind *kind, const char *path,
                             tp_classifier *classifier, tp_error *error) {
  char shipped[TP_PATH_SIZE];
  TP_TRY(build(kind, classifier, error));
  TP_TRY(tp_path_format(shipped, error, "%s/models/route/%s", tp_data_folder(), kind->shipped));
  tp_h5 file;
  tp_h5_open(&file, path ? path : shipped, kind->format, error);
  classifier->weights = tp_h5_load_weights(&file, classifier->network);
  classifier->trained_steps = (int)tp_h5_read_integer(&file, "trained_steps", 0);
  return tp_h5_close(&file);
}

tp_status tp_classifier_save(const char *path, const tp_classifier *classifier, tp_error *error) {
  tp_h5 file;
  tp_h5_create(&file, path, classifier->kind->format, error);
  tp_h5_write_weights(&file, classifier->network, classifier->weights);
  tp_h5_write_integer(&file, "trained_steps", classifier->trained_steps);
  return tp_h5_close(&file);
}

void tp_classifier_free(tp_classifier *classifier) {
  free(classifier->network);
  free(classifier->weights);
  *classifier = (tp_classifier){0};
}

bool tp_is_classifier_file(const tp_classifier_kind *kind, const char *path) {
  tp_h5 file;
  tp_h5_open(&file, path, kind->format, &(tp_error){0});
  return tp_h5_close(&file) == TP_OK;
}
