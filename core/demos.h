// Demonstrations: what the planner's network learns from.
#ifndef CORE_DEMOS_H_
#define CORE_DEMOS_H_

#include "core/robot.h"

typedef struct {
  int count;
  int cloud_size;
  tp_vec3 *backbones;  // [count, TP_PATH_FRAMES, TP_BACKBONE_POINTS]
  tp_vec3 *goals;      // [count]
  tp_vec3 *clouds;     // [count, cloud_size]; NaN rows pad a smaller cloud
  float *times;        // [count, TP_PATH_FRAMES], or NULL
  float *configs;      // [count, TP_PATH_FRAMES, dof], or NULL
} tp_demos;

// Allocates every array for `count` and `cloud_size`, which the caller has set.
tp_status tp_demos_allocate(tp_demos *demos, int dof, tp_error *error);
tp_status tp_demos_write(const char *path, const tp_demos *demos, const tp_robot *robot,
                         tp_error *error);
// Recordings of any length, as configurations or as backbones, are resampled. `robot` is treated
// as in tp_plan_read.
tp_status tp_demos_read(const char *path, tp_demos *demos, tp_robot *robot, tp_error *error);
void tp_demos_free(tp_demos *demos);

#endif
