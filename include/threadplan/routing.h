// Routing a simulated cable through three clips, at either of its two levels: choosing skills, or
// making one insertion. docs/routing.md describes the task, and docs/routing-python.md both levels.
//
// Places are in metres and angles in radians, in the board's frame: z is up from the board, and the
// route runs along x. A picture is rows of RGB bytes from the top. One thread at a time may use a
// task, and different tasks share nothing. No pointer may be NULL unless its comment says so.
#ifndef THREADPLAN_ROUTING_H_
#define THREADPLAN_ROUTING_H_

#include <stdint.h>

#include "threadplan/types.h"

#ifdef __cplusplus
extern "C" {
#endif

// A decision is 5 * clip + skill, with the clips counted from 0 along the route; or 15 to say that
// the route is done. The skills, from 0, are insert-flexible, insert-stiff, insert-lift, pull and
// flatten. A pull names the clip that it leads to.
enum { TP_CABLE_CLIPS = 3, TP_CABLE_POINTS = 19, TP_CABLE_VIEWS = 4, TP_CABLE_DECISIONS = 16 };

// The upper level: a whole route, one decision at a time. Open a task, reset it, and step it until
// its facts say that it has `ended`. Then reset it for the next board.
typedef struct tp_cable_task tp_cable_task;

// One of the camera's images. It holds only during the call that is given it.
typedef struct {
  int width, height;
  const unsigned char *colour;  // [height, width, 3]
  const float *depth;           // [height, width], along the optical axis; 0 where there is none
  // [height, width], to be filled in: 1 on the cable, and 2, 3 and 4 on the red, the green and the
  // blue clip. It starts as 0, which stands for anything else.
  unsigned char *mask;
} tp_cable_image;

// An outside model, such as SAM. It is called for every image, within a reset or a step. If it
// fails, so does that call, with TP_DEVICE and its message, and the task must be reset.
typedef struct {
  void *self;  // is passed to it
  tp_status (*label)(void *self, const tp_cable_image *image, tp_error *error);
} tp_cable_masker;

// Zero or NULL takes each default. The texts are read only while the task is opened.
typedef struct {
  // What the planner is told. With "given" it is the stiffness, and with "hidden" (the default)
  // nothing. With "clips" the cable is stiff, and it is not told which clips stand on a base.
  const char *setting;
  // Who advises: "vision" (the default), or "oracle" or "symbolic", which read the true state.
  const char *planner;
  const char *model;   // the vision network's file, in place of the shipped one
  const char *skills;  // a folder with insert-flexible.h5 and the others, likewise
  // An emulated G1's file, or "emulated", in place of the simulator's hand. A real G1 is refused.
  const char *rig;
  int view_width;          // of the views: an even number from 16 to 1,024, and 64 by default
  bool records;            // keeps what tp_cable_task_write needs
  tp_cable_masker masker;  // in place of the shipped segmenter
} tp_cable_task_settings;

// The pictures and texts are the task's own, and hold until it is next reset, stepped or closed.
typedef struct {
  // What a planner may know. All but the first two come from the camera's images.
  int hint;       // 0 if it is told nothing, 1 that the cable is flexible, 2 that it is stiff
  int decisions;  // how many have been made; a route fails if it is not done within 50
  // From the head: eleven points 15 mm apart, and then 45 mm. Those that are left over lie at the
  // last place that was seen.
  tp_vec3 cable[TP_CABLE_POINTS];
  float clips[TP_CABLE_CLIPS][3];  // along the route: x and y of the mouth, and the channel's yaw
  // The board; then the last skill's clip before that skill, as it let go, and now. Each is half as
  // high as it is wide, and has the clips red, green and blue along the route.
  const unsigned char *views[TP_CABLE_VIEWS];
  const unsigned char *camera;  // its own latest colour image
  int view_width, camera_width, camera_height;

  // The truth, for scoring. A route is a success if it has `ended` with an empty `reason`.
  bool stiff, ended;
  int routed;             // clips that the cable now runs through
  int failed_insertions;  // at those clips; divided by `routed` it is FI*
  // Why it has failed, as a word and as a sentence, or empty. The words include "stopped_early",
  // "out_of_decisions", "unreachable", "collision", "not_seen" and "diverged".
  const char *reason, *message;
} tp_cable_facts;

// Loads the models. `settings` may be NULL. After a failure `*task` is NULL.
tp_status tp_cable_task_open(const tp_cable_task_settings *settings, tp_cable_task **task,
                             tp_error *error);
// Takes NULL too.
void tp_cable_task_close(tp_cable_task *task);
// Lays the board that `thread route --seed` does, and takes the first look. The route has `ended`
// already if that does not find the cable and the clips.
tp_status tp_cable_task_reset(tp_cable_task *task, uint64_t seed, tp_cable_facts *facts,
                              tp_error *error);
// Carries out a decision, and looks again. A route that goes badly has `ended`, and this is then
// still TP_OK. It is TP_BAD_INPUT before a reset, after the end, or for a number out of range.
tp_status tp_cable_task_step(tp_cable_task *task, int decision, tp_cable_facts *facts,
                             tp_error *error);
// What the settings' planner would decide now. Nothing moves, and the route must not have ended.
tp_status tp_cable_task_advise(tp_cable_task *task, int *decision, tp_error *error);
// Draws the true board and the robot, for people. `width` is an even number from 16 to 2,048, and
// `pixels` is the caller's: [width / 2, width, 3].
tp_status tp_cable_task_draw(const tp_cable_task *task, int width, unsigned char *pixels,
                             tp_error *error);
// Writes the replay so far, of a task that `records`, as a page or an animation: the path ends in
// .html or .gif. It replaces a file only if that is one of this library's drawings.
tp_status tp_cable_task_write(tp_cable_task *task, const char *path, tp_error *error);

// The lower level: pushing the cable into one clip, one pinch at a time. It has the observation,
// the actions and the reward of `thread train skill`, and takes no images.
typedef struct tp_clip_task tp_clip_task;

typedef struct {
  float reward;     // for the head's progress and for routing it, less a cost for pinches and kinks
  bool terminated;  // by success, or by a failure such as a collision
  bool truncated;   // after six pinches
  bool success;     // the head is 2 cm past the clip
} tp_clip_outcome;

// `skill` is "insert-flexible", "insert-stiff" or "insert-lift", and picks the kind of cable and
// clip. After a failure `*task` is NULL.
tp_status tp_clip_task_open(const char *skill, tp_clip_task **task, tp_error *error);
// Takes NULL too.
void tp_clip_task_close(tp_clip_task *task);
// How many floats an observation and an action have.
void tp_clip_task_sizes(const tp_clip_task *task, int *observations, int *actions);
// Lays the seed's scene. The observation is the head's place and the directions of the first ten
// links, in the clip's frame, scaled for a network and with the errors that perception makes.
tp_status tp_clip_task_reset(tp_clip_task *task, uint64_t seed, float *observation,
                             tp_error *error);
// Makes one pinch. The action says how far back to pinch, how far to the side and at what angle to
// aim the head, and how far to push; and for a lift, the height and the pitch. Each value is cut to
// [-1, 1]. It is TP_BAD_INPUT before a reset, after the end, or for a value that is not finite.
tp_status tp_clip_task_step(tp_clip_task *task, const float *action, float *observation,
                            tp_clip_outcome *outcome, tp_error *error);
// As tp_cable_task_draw.
tp_status tp_clip_task_draw(const tp_clip_task *task, int width, unsigned char *pixels,
                            tp_error *error);

#ifdef __cplusplus
}
#endif

#endif
