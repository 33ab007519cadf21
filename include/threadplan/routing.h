// Routing a simulated cable through three clips, at either of its two levels.
// docs/routing-python.md describes both. Everything is in the board's frame.
#ifndef THREADPLAN_ROUTING_H_
#define THREADPLAN_ROUTING_H_

#include <stdint.h>

#include "threadplan/types.h"

#ifdef __cplusplus
extern "C" {
#endif

// A decision is 5 * clip + skill, with the clips counted from 0 along the route; or 15 for done.
// The skills are insert-flexible, insert-stiff, insert-lift, pull and flatten.
enum { TP_CABLE_CLIPS = 3, TP_CABLE_POINTS = 19, TP_CABLE_VIEWS = 4, TP_CABLE_DECISIONS = 16 };

// The upper level: a whole route, one decision at a time.
typedef struct tp_cable_task tp_cable_task;

// Zero takes each default.
typedef struct {
  const char *setting;  // "given", "hidden" (the default) or "clips"
  const char *planner;  // that advises: "vision" (the default), "oracle" or "symbolic"
  const char *model;    // the vision network's file
  const char *skills;   // a folder with insert-flexible.h5 and the others
  const char *rig;      // an emulated G1's file, or "emulated", in place of the simulator's hand
  int view_width;       // of the views: an even number from 16 to 1,024, and 64 by default
  bool records;         // for a replay
} tp_cable_task_settings;

// The pictures are rows of RGB bytes from the top, and the texts are empty where there is nothing
// to say. All are the task's own, and hold until it is next reset or stepped.
typedef struct {
  // What a planner may know.
  int hint;  // 0 if it is told nothing, 1 that the cable is flexible, 2 that it is stiff
  int decisions;
  tp_vec3 cable[TP_CABLE_POINTS];  // as perception found it, from the head
  float clips[TP_CABLE_CLIPS][3];  // likewise: x, y and yaw
  // The board; then the last skill's clip before that skill, as it let go, and now. Each is half as
  // high as it is wide, and has the clips red, green and blue along the route.
  const unsigned char *views[TP_CABLE_VIEWS];
  const unsigned char *camera;
  int view_width, camera_width, camera_height;

  // The truth, for scoring.
  bool stiff, ended;
  int routed, failed_insertions;
  const char *reason, *message;  // why it has ended as a failure
} tp_cable_facts;

// After a failure `*task` is NULL.
tp_status tp_cable_task_open(const tp_cable_task_settings *settings, tp_cable_task **task,
                             tp_error *error);
// Takes NULL too.
void tp_cable_task_close(tp_cable_task *task);
// The seed draws the board, as `thread route --seed` does. A route that goes badly has `ended`, and
// these two are then still TP_OK.
tp_status tp_cable_task_reset(tp_cable_task *task, uint64_t seed, tp_cable_facts *facts,
                              tp_error *error);
tp_status tp_cable_task_step(tp_cable_task *task, int decision, tp_cable_facts *facts,
                             tp_error *error);
// What the settings' planner would decide now.
tp_status tp_cable_task_advise(tp_cable_task *task, int *decision, tp_error *error);
// The true board and the robot. pixels: [width / 2, width, 3]
tp_status tp_cable_task_draw(const tp_cable_task *task, int width, unsigned char *pixels,
                             tp_error *error);
// The replay so far, of a task that `records`. It replaces only a file that we drew.
tp_status tp_cable_task_write(tp_cable_task *task, const char *path, tp_error *error);

// The lower level: pushing the cable into one clip, one pinch at a time. It has the observation,
// the actions and the reward of `thread train skill`.
typedef struct tp_clip_task tp_clip_task;

typedef struct {
  float reward;
  bool terminated, truncated, success;
} tp_clip_outcome;

// `skill` is one of the three insertions. After a failure `*task` is NULL.
tp_status tp_clip_task_open(const char *skill, tp_clip_task **task, tp_error *error);
// Takes NULL too.
void tp_clip_task_close(tp_clip_task *task);
void tp_clip_task_sizes(const tp_clip_task *task, int *observations, int *actions);
tp_status tp_clip_task_reset(tp_clip_task *task, uint64_t seed, float *observation,
                             tp_error *error);
// Each of the action's values is within [-1, 1].
tp_status tp_clip_task_step(tp_clip_task *task, const float *action, float *observation,
                            tp_clip_outcome *outcome, tp_error *error);
// As tp_cable_task_draw.
tp_status tp_clip_task_draw(const tp_clip_task *task, int width, unsigned char *pixels,
                            tp_error *error);

#ifdef __cplusplus
}
#endif

#endif
