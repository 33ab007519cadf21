#include "infer/planning/follow_the_leader.h"

#include <string.h>

#include "infer/planning/collision_ik.h"
#include "infer/planning/goal.h"

enum { MIN_STEPS = 20, STEPS_PER_SEGMENT = 3, BRANCHES = 3, OPEN_STEPS = 2, SHORTENINGS = 3 };

static const float kBackedOut = 1.25F;  // of the length that goes in
static const float kOpenRoom = 0.04F;   // m, beyond the margin, from which the arm may swing freely
// The tip steers for the track this many steps ahead. It sets off only if that is within this angle
// of its heading, and so well within its camera's field.
static const float kLookAhead = 2.5F, kWidestTurn = 0.5F;

int tp_segments_within(const tp_arm *arm, float length) {
  if (length <= 0 || arm->segment_count == 0) return 0;
  const int piece =
      tp_place_at(arm, tp_arm_length(arm) - tp_min(length, tp_soft_length(arm))).piece;
  return (int)tp_min((float)(tp_piece_count(arm) - piece), (float)arm->segment_count);
}

static int step_count(const tp_arm *arm) {
  return (int)tp_max(MIN_STEPS, (float)(STEPS_PER_SEGMENT * arm->segment_count));
}

static float *add_copy_of_last(const tp_arm *arm, tp_waypoints *way) {
  return memcpy(way->configs[way->count], way->configs[way->count - 1], sizeof(float) * arm->dof);
}

// Writes the pose after the way's last, and returns how far back that is, or 0 if no move is clear.
// A tight place takes shorter steps, which feel every point.
static float step_back(tp_workspace *space, float step, float spare, tp_waypoints *way) {
  bool clear = false;
  for (int k = 0; k < SHORTENINGS && !clear; k++) {
    float *next = add_copy_of_last(space->task.arm, way);
    if (k > 0) step /= 2;
    space->task.exact = k > 0;
    tp_pose_back(space, step, next);
    clear = tp_move_is_clear(space, way->configs[way->count - 1], next, spare);
  }
  space->task.exact = false;
  return clear ? step : 0;
}

void tp_back_out(tp_workspace *space, tp_threaded_pose from, float spare, tp_back_out_extent extent,
                 tp_waypoints *way) {
  tp_task *task = &space->task;
  const float length = tp_leading_length(task->arm), step = length / (float)step_count(task->arm);
  const bool explores = from.blind > 0;
  int open_steps = 0;
  memcpy(way->configs[0], from.config, sizeof(float) * task->arm->dof);
  way->count = 1;
  if (extent == TP_BACK_NOWHERE) return;
  for (float left = kBackedOut * length; left > step / 2 && way->count < TP_MAX_WAYPOINTS / 2;
       way->count++) {
    const float *last = way->configs[way->count - 1];
    task->blind_segments = tp_segments_within(task->arm, from.blind);
    if (extent == TP_BACK_TO_THE_OPEN && from.blind <= 0 &&
        tp_move_is_clear(space, last, last, kOpenRoom) &&
        (way->count == 1 || ++open_steps == OPEN_STEPS))
      break;
    float moved = step_back(space, step, spare, way);
    if (moved == 0 && explores) {  // what seemed to be known was too narrow
      from.blind = tp_max(from.blind, 0) + STEPS_PER_SEGMENT * step;
      task->blind_segments = tp_segments_within(task->arm, from.blind);
      moved = step_back(space, step, spare, way);
    }
    if (moved == 0) break;
    from.blind -= moved;
    left -= moved;
  }
  task->blind_segments = 0;
}

typedef struct {
  const tp_arm *arm;
  const tp_vec3 *points;  // as a guide path's
  float step;
} track;

static tp_vec3 track_point(const track *along, float from_end) {
  const int last = tp_guide_points(along->arm);
  const float at = tp_clamp(from_end / tp_soft_length(along->arm), 0, 1 - 1e-6F) * (float)last;
  return tp_lerp(along->points[(int)at], along->points[(int)at + 1], at - floorf(at));
}

// How far from its end the track comes nearest to the point.
static float length_left(const track *along, tp_vec3 point) {
  float least = INFINITY, left = 0;
  for (int k = 0; k < step_count(along->arm); k++) {
    const tp_vec3 nearer = track_point(along, along->step * (float)k);
    const tp_vec3 nearest =
        tp_nearest_between(nearer, track_point(along, along->step * (float)(k + 1)), point);
    if (tp_distance(nearest, point) >= least) continue;
    least = tp_distance(nearest, point);
    left = along->step * (float)k + tp_distance(nearer, nearest);
  }
  return left;
}

static tp_vec3 heading_for(const track *along, tp_vec3 tip) {
  const float ahead = length_left(along, tip) - kLookAhead * along->step;
  return tp_unit(tp_sub(track_point(along, ahead), tip));
}

// Adds steps to the way, until its tip is at the goal.
static bool slide_in(tp_workspace *space, const track *along, float blind, tp_waypoints *way) {
  tp_task *task = &space->task;
  const tp_arm *arm = task->arm;
  for (int steps = step_count(arm); steps > 0 && way->count < TP_MAX_WAYPOINTS; steps--) {
    float *next = add_copy_of_last(arm, way);
    const tp_vec3 tip = tp_tip_at(arm, next);
    const float left = length_left(along, tip) - along->step;
    const bool last = left < along->step / 2;
    task->blind_segments = tp_segments_within(arm, last ? blind : blind - left);
    tp_pose_on(
        space,
        last ? tp_sub(track_point(along, 0), tip) : tp_scale(heading_for(along, tip), along->step),
        last, next);
    if (!tp_move_is_clear(space, way->configs[way->count++ - 1], next, 0)) return false;
    if (last) return tp_check_arrival(arm, &task->goal, next, &(float){0}, &(tp_error){0}) == TP_OK;
  }
  return false;
}

bool tp_lead_on(tp_workspace *space, const tp_waypoints *retreat, const tp_vec3 *points,
                float blind, tp_waypoints *way) {
  const tp_arm *arm = space->task.arm;
  const track along = {arm, points, tp_soft_length(arm) / (float)step_count(arm)};
  bool arrived = false;
  for (int at = 0, tried = 0; at < retreat->count && tried < BRANCHES && !arrived; at++) {
    const tp_frame tip = tp_tip_frame_at(arm, retreat->configs[at]);
    const tp_vec3 beside = track_point(&along, length_left(&along, tip.origin));
    if (tp_dot(heading_for(&along, tip.origin), tip.z) < cosf(kWidestTurn) ||
        tp_distance(beside, tip.origin) > kLookAhead * along.step)
      continue;
    way->count = at + 1;
    memcpy(way->configs, retreat->configs, sizeof *way->configs * way->count);
    arrived = slide_in(space, &along, blind, way);
    at += ++tried;
  }
  space->task.blind_segments = 0;
  return arrived;
}
