// A small network that scores a few classes, with its weights and its file. The segmenter is one,
// and the vision router another.
#ifndef CABLE_PERCEPTION_CLASSIFIER_H_
#define CABLE_PERCEPTION_CLASSIFIER_H_

#include "infer/nn/network.h"

enum { TP_MAX_CLASSIFIER_INPUTS = 3 };

typedef struct tp_classifier tp_classifier;

typedef struct {
  const char *format;                            // of its files
  const char *shipped;                           // the file's name in models/route
  const char *inputs[TP_MAX_CLASSIFIER_INPUTS];  // their names, for other frameworks
  void (*describe)(tp_classifier *classifier);   // fills the network, and names its buffers
} tp_classifier_kind;

struct tp_classifier {
  const tp_classifier_kind *kind;
  tp_network *network;
  int inputs[TP_MAX_CLASSIFIER_INPUTS], scores;  // buffers
  float *weights;                                // on the host
  int trained_steps;
};

// Free it even if these two fail. A NULL path takes the shipped one.
tp_status tp_classifier_create(const tp_classifier_kind *kind, uint64_t seed,
                               tp_classifier *classifier, tp_error *error);
tp_status tp_classifier_load(const tp_classifier_kind *kind, const char *path,
                             tp_classifier *classifier, tp_error *error);
tp_status tp_classifier_save(const char *path, const tp_classifier *classifier, tp_error *error);
void tp_classifier_free(tp_classifier *classifier);

bool tp_is_classifier_file(const tp_classifier_kind *kind, const char *path);

#endif
