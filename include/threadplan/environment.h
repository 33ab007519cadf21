// More for reinforcement learning: pictures, a cloud to observe, and the residual policy's task.
#ifndef THREADPLAN_ENVIRONMENT_H_
#define THREADPLAN_ENVIRONMENT_H_

#include "threadplan/simulator.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { TP_MAX_OBSERVED_POINTS = 16384 };

// The episode's scan without the floor, thinned as a demonstration's is. A smaller one is repeated,
// and an empty one gives zeros. points: [count]
tp_status tp_simulator_points(const tp_simulator *simulator, int count, tp_vec3 *points,
                              tp_error *error);

// Many arms that follow plans in the training families, with the observation, the actions and the
// reward of `thread train residual`.
typedef struct tp_residual_arms tp_residual_arms;

typedef struct {
  const char *robot;  // NULL takes the default
  int count;          // of arms
  int scenes;         // that are drawn, scanned and planned at once; each takes about 1 MB
  int threads;        // 0 takes every core
  uint64_t seed;      // of those scenes
} tp_residual_arms_settings;

// The arrays are the caller's. An arm whose episode ends begins another in the same step.
typedef struct {
  const float *actions;          // [count, actions], each within [-1, 1]
  float *observations;           // [count, observations]
  float *reached;                // the same, from before any new episode began
  float *rewards;                // [count]
  bool *terminated, *truncated;  // [count]: stopped by a guard, and at the end of its plan
} tp_residual_step;

// After a failure `*arms` is NULL.
tp_status tp_residual_arms_open(const tp_residual_arms_settings *settings, tp_residual_arms **arms,
                                tp_error *error);
// Takes NULL too.
void tp_residual_arms_close(tp_residual_arms *arms);
// The lengths of one observation and of one action.
void tp_residual_arms_sizes(const tp_residual_arms *arms, int *observations, int *actions);
// Begins every arm anew. The seed draws their scenes and their dynamics from then on.
tp_status tp_residual_arms_reset(tp_residual_arms *arms, uint64_t seed, float *observations,
                                 tp_error *error);
// Moves every arm by one control period.
tp_status tp_residual_arms_step(tp_residual_arms *arms, const tp_residual_step *step,
                                tp_error *error);

// Draws an arm in its scene as `thread view` does, through Mesa's off-screen library.
typedef struct tp_viewer tp_viewer;

// `width` is from 200 to 4,000. After a failure `*viewer` is NULL.
tp_status tp_viewer_open(int width, tp_viewer **viewer, tp_error *error);
// Takes NULL too.
void tp_viewer_close(tp_viewer *viewer);
// The height of the viewer's pictures, in pixels.
int tp_viewer_height(const tp_viewer *viewer);
// As the arm was last sensed. pixels: [height, width, 3], from the top
tp_status tp_draw_simulator(tp_viewer *viewer, const tp_simulator *simulator, unsigned char *pixels,
                            tp_error *error);
tp_status tp_draw_residual_arm(tp_viewer *viewer, const tp_residual_arms *arms, int number,
                               unsigned char *pixels, tp_error *error);

#ifdef __cplusplus
}
#endif

#endif
