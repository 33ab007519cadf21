// A denoiser's weights, with all that is needed to run them, in the host's memory.
#ifndef INFER_DIFFUSION_MODEL_H_
#define INFER_DIFFUSION_MODEL_H_

#include <stdint.h>

#include "core/robot/robot.h"
#include "core/util/files.h"
#include "infer/diffusion/config.h"
#include "kernels/diffusion/encoding.h"

#define TP_DEFAULT_MODEL "varied"
#define TP_CLUTTER_MODEL "grown"  // beside that, for goals among things with no opening
#define TP_SNAKE_MODEL "deep"     // for long arms
// These two were trained on the three families of the paper alone.
#define TP_COMPACT_MODEL "compact"
#define TP_PAPERS_MODEL "paper"

typedef struct tp_denoiser tp_denoiser;

typedef struct {
  tp_model_config config;
  tp_robot robot;  // that it was made for
  tp_normaliser normaliser;
  tp_denoiser *denoiser;  // the network's description, which names the weights
  float *weights;
  int trained_steps;
} tp_model;

// Random weights, and a normaliser for poses near the robot's home. It copies the config and robot.
tp_status tp_model_create(const tp_model_config *config, const tp_robot *robot, uint64_t seed,
                          tp_model *model, tp_error *error);
// Both take a shipped model's name, a path, or NULL for the default model.
tp_status tp_model_find(const char *name_or_path, char path[TP_PATH_SIZE], tp_error *error);
tp_status tp_model_load(const char *name_or_path, tp_model *model, tp_error *error);
tp_status tp_model_save(const char *path, const tp_model *model, tp_error *error);
// Safe on a zeroed model and after a failed load.
void tp_model_free(tp_model *model);

// A normaliser whose mean is one pose. backbone: [TP_BACKBONE_POINTS]
void tp_normaliser_around(const tp_vec3 *backbone, float deviation, tp_normaliser *normaliser);

#endif
